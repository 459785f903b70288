#include "io/store/output.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>
#include <random>

#include "io/store/descriptor.hpp"

namespace untwin {
namespace {

[[noreturn]] void throw_errno() {
    throw std::system_error(errno, std::generic_category());
}

std::string_view remedy_for(const std::error_code& code) {
    const int number = code.value();
    if (number == ENOSPC || number == EDQUOT || number == EFBIG)
        return "free some space, or write to another disk";
    return "check that the folder exists and that you may write to it";
}

}  // namespace

void write_whole(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path&)>& write) {
    const auto temporary = path.parent_path() / fmt::format(".untwin-{:08x}.part", std::random_device()());
    std::error_code ignored;
    try {
        write(temporary);
        const io::Descriptor file(temporary);
        if (file.number < 0 || fsync(file.number) != 0) throw_errno();
        std::filesystem::rename(temporary, path);
    } catch (const std::system_error& error) {
        std::filesystem::remove(temporary, ignored);
        throw std::runtime_error(fmt::format("{}: cannot be written ({}); {}", path.string(),
                                             error.code().message(), remedy_for(error.code())));
    } catch (...) {
        std::filesystem::remove(temporary, ignored);
        throw;
    }
}

void write_stream(const std::filesystem::path& path, const std::function<void(std::FILE*)>& print) {
    write_whole(path, [&](const std::filesystem::path& temporary) {
        const auto close = [](std::FILE* open) { std::fclose(open); };
        std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(temporary.c_str(), "wbx"), close);
        if (!file) throw_errno();
        print(file.get());
        if (std::ferror(file.get()) != 0 || std::fclose(file.release()) != 0) throw_errno();
    });
}

void write_text(const std::filesystem::path& path, std::string_view text) {
    write_stream(path, [&](std::FILE* file) {
        if (!text.empty()) std::fwrite(text.data(), text.size(), 1, file);
    });
}

std::vector<std::string> listed_results(const std::filesystem::path& folder) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(folder / summary_name, ignored)) return {};
    const auto summary = nlohmann::json::parse(std::ifstream(folder / summary_name), nullptr, false);
    if (!summary.is_object() || !summary.contains("untwin_version")) return {};
    std::vector names{std::string(summary_name)};
    for (const auto& name : summary.value("files", nlohmann::json::array())) {
        if (name.is_string() && name.get<std::string>().find('/') == std::string::npos) names.push_back(name);
    }
    return names;
}

std::string gzip_member(std::string_view text) {
    const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> deflater(
        libdeflate_alloc_compressor(1), libdeflate_free_compressor);
    if (!deflater) throw std::bad_alloc();
    std::string packed(libdeflate_gzip_compress_bound(deflater.get(), text.size()), '\0');
    packed.resize(
        libdeflate_gzip_compress(deflater.get(), text.data(), text.size(), packed.data(), packed.size()));
    return packed;
}

}  // namespace untwin
