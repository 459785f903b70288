#include "cli/options.hpp"

namespace untwin {
namespace {

constexpr unsigned help_columns = 110;

po::value_semantic* semantic_of(const Option& option) {
    using enum Option::Type;
    if (option.type == flag) return po::bool_switch();
    if (option.type == list) return po::value<std::vector<std::string>>()->value_name("LIST");
    const std::map<Option::Type, std::string> placeholders{
        {whole, "N"},    {number, "X"},   {text, "NAME"}, {choice, "NAME"}, {labels, "COLUMN|FILE"},
        {table, "FILE"}, {matrix, "FILE"}};
    std::string placeholder = placeholders.at(option.type);
    if (option.type == number && !option.words.empty()) placeholder += '|' + option.words.front();
    auto* value = po::value<std::string>()->value_name(placeholder);
    const auto usual = text_of(option.usual);
    return usual ? value->default_value(*usual) : value;
}

}  // namespace

void add_flags(OptionGroups& groups, std::span<const Option> options) {
    for (std::size_t at = 0; at < options.size(); ++at) {
        const Option& option = options[at];
        if (at == 0 || option.group != options[at - 1].group) add_group(groups, option.group);
        groups.back().add_options()(option.name.c_str(), semantic_of(option), option.help.c_str());
    }
}

Values given_values(const po::variables_map& flags, std::span<const Option> options) {
    Values values;
    for (const Option& option : options) {
        const po::variable_value& given = flags[option.name];
        if (given.empty() || given.defaulted()) continue;
        values[option.name] = option.type == Option::Type::flag ? Value(given.as<bool>())
                              : option.type == Option::Type::list
                                  ? Value(given.as<std::vector<std::string>>())
                                  : Value(given.as<std::string>());
    }
    return values;
}

po::options_description_easy_init add_group(OptionGroups& groups, const std::string& caption) {
    return groups.emplace_back(caption, help_columns).add_options();
}

po::options_description joined(const OptionGroups& groups) {
    po::options_description all(help_columns);
    for (const auto& group : groups) all.add(group);
    return all;
}

po::typed_value<std::string>* text_option(std::string& target, const std::string& placeholder) {
    auto* option = po::value(&target)->value_name(placeholder);
    return target.empty() ? option : option->default_value(target);
}

}  // namespace untwin
