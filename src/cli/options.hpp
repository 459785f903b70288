#pragma once

#include <boost/program_options.hpp>
#include <span>
#include <string>
#include <vector>

#include "analysis/option_set.hpp"

namespace untwin {

namespace po = boost::program_options;

using OptionGroups = std::vector<po::options_description>;

/// Appends a group, and returns the means to add options to it.
po::options_description_easy_init add_group(OptionGroups& groups, const std::string& caption);

/// The options of all groups in one list.
[[nodiscard]] po::options_description joined(const OptionGroups& groups);

/// Appends a flag for each of the library's `options`, in their groups.
void add_flags(OptionGroups& groups, std::span<const Option> options);

/// Those that the user gave.
[[nodiscard]] Values given_values(const po::variables_map& flags, std::span<const Option> options);

/// A text or path, shown as `placeholder`. The present value of `target` is its default.
[[nodiscard]] po::typed_value<std::string>* text_option(std::string& target, const std::string& placeholder);

}  // namespace untwin
