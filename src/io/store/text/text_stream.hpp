#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "io/store/descriptor.hpp"

struct inflate_state;

namespace untwin::io {

/// The bytes of a plain or gzipped file, in order.
class TextStream {
public:
    explicit TextStream(std::filesystem::path path);
    ~TextStream();

    [[nodiscard]] bool gzipped() const { return inflater_ != nullptr; }

    /// Fills `out`, save at the end of the text. Returns the bytes given.
    std::size_t read(char* out, std::size_t size);
    /// Goes to `position` in the text. For a stream that has not been read.
    void skip_to(std::uint64_t position);
    /// The bytes of the file that have been used.
    [[nodiscard]] std::uint64_t consumed() const { return fetched_ - waiting_.size(); }

private:
    std::size_t fetch(char* out, std::size_t size);
    void refill();
    std::size_t inflate(char* out, std::size_t size);

    std::filesystem::path path_;
    Descriptor file_;
    Buffer<char> input_;
    std::string_view waiting_;
    std::uint64_t fetched_ = 0;
    std::unique_ptr<inflate_state> inflater_;
};

/// The whole of a table's text.
[[nodiscard]] std::string read_text(const std::filesystem::path& path);

/// The first whole lines of a file.
struct TextHead {
    std::string text;
    /// The whole text's length over this one's; an estimate where the file is gzipped.
    double scale = 1;
};

/// At least `lines` lines that are neither empty nor comments, where the file has them.
[[nodiscard]] TextHead read_head(const std::filesystem::path& path, std::size_t lines);

/// Whole lines, the last one ended too. `padding` bytes after them may be read.
struct TextBlock {
    static constexpr std::size_t padding = 64;

    std::string_view text;
    /// Of the first byte, in the file's text.
    std::uint64_t position = 0;
    /// How many blocks were cut before it.
    std::size_t turn = 0;

    [[nodiscard]] std::uint64_t position_of(const char* at) const { return position + (at - text.data()); }
};

/// Visits part `part` of `parts` of the text from `start` on, on all threads: one reads while the others
/// work. The blocks do not depend on the threads. Of several errors, the first in the file is thrown.
void for_each_block(const std::filesystem::path& path, std::uint64_t start, std::size_t part,
                    std::size_t parts, const std::function<void(const TextBlock&)>& visit);

/// Throws an InputError that names the line of a position in the text. It reads the file again for that.
[[noreturn]] void throw_at(const std::filesystem::path& path, std::uint64_t position,
                           std::string_view problem);

}  // namespace untwin::io
