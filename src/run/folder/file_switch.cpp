#include "run/folder/file_switch.hpp"

#include <unistd.h>

#include <set>
#include <vector>

#include "base/process/stop.hpp"
#include "io/store/descriptor.hpp"

namespace untwin {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view hidden_name = ".untwin-unfinished";
/// The link to `old` or `new`.
constexpr std::string_view shown_name = "shown";

fs::path link_target(const std::string& name) {
    return fs::path(hidden_name) / shown_name / name;
}

}  // namespace

FileSwitch::FileSwitch(fs::path folder) : folder_(std::move(folder)), hidden_(folder_ / hidden_name) {}

void FileSwitch::apply(std::span<const std::string> removed, std::span<const std::string> added) const {
    const SignalsHeld held;
    if (keep_old(removed)) {
        std::set<std::string> names(removed.begin(), removed.end());
        names.insert(added.begin(), added.end());
        for (const std::string& name : names) link(link_target(name), folder_ / name);
        link(staging().filename(), hidden_ / shown_name);
    } else {
        for (const std::string& name : removed) fs::remove(folder_ / name);
        for (const std::string& name : added) fs::rename(staging() / name, folder_ / name);
    }
    settle();
    if (const io::Descriptor folder(folder_); folder.number >= 0) fsync(folder.number);
}

/// False where the links cannot be made.
bool FileSwitch::keep_old(std::span<const std::string> names) const {
    const fs::path old = hidden_ / "old";
    fs::create_directory(old);
    std::error_code error;
    fs::create_directory_symlink(old.filename(), hidden_ / shown_name, error);
    for (const std::string& name : names) {
        if (!error) fs::create_hard_link(folder_ / name, old / name, error);
    }
    return !error;
}

void FileSwitch::link(const fs::path& target, const fs::path& place) const {
    fs::create_symlink(target, hidden_ / "link");
    fs::rename(hidden_ / "link", place);
}

void FileSwitch::settle() const {
    if (!is_unsettled()) return;
    for (const auto& file : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
        const std::string name = file.filename();
        if (!is_switching(name)) continue;
        if (const fs::path shown = folder_ / link_target(name); fs::exists(fs::symlink_status(shown))) {
            fs::rename(shown, file);
        } else {
            fs::remove(file);
        }
    }
    std::error_code ignored;
    fs::remove_all(hidden_, ignored);
}

bool FileSwitch::is_unsettled() const {
    std::error_code ignored;
    return fs::exists(hidden_, ignored);
}

bool FileSwitch::is_switching(const std::string& name) const {
    std::error_code no_link;
    return fs::read_symlink(folder_ / name, no_link) == link_target(name);
}

}  // namespace untwin
