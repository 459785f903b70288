#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace untwin {

/// Lets `write` make a temporary file beside `path`, then moves it there: the file appears whole or not at
/// all.
void write_whole(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path&)>& write);

/// The same for a text that `print` sends to a stream.
void write_stream(const std::filesystem::path& path, const std::function<void(std::FILE*)>& print);
void write_text(const std::filesystem::path& path, std::string_view text);

/// A user's text as one field of a tab-separated table.
[[nodiscard]] std::string tsv_field(std::string_view text);

}  // namespace untwin
