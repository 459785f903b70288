#pragma once

#include <concepts>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace untwin {

/// Bad usage or input: the user can mend it, and the program exits with status 2.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    /// `place` is a line or an element of `file`, or empty. `problem` ends with the remedy.
    InputError(const std::filesystem::path& file, std::string_view place, std::string_view problem);
};

/// What to tell the user of an error.
[[nodiscard]] const char* message_of(const std::exception& error);

/// For a file that a system call failed on; the cause is taken from errno.
[[noreturn]] void throw_unreadable(const std::filesystem::path& file);

[[noreturn]] void throw_out_of_range(const std::string& number);

/// `number` as a `To`; throws InputError where it does not fit.
template <std::integral To>
To narrow(std::integral auto number) {
    if (!std::in_range<To>(number)) throw_out_of_range(std::to_string(number));
    return static_cast<To>(number);
}

}  // namespace untwin
