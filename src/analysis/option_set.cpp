#include "analysis/option_set.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"

namespace untwin {
namespace {

using Type = Option::Type;
using Texts = std::vector<std::string>;

template <class Number>
Number parse_bounded(const std::string& text, std::string_view name, Number least, Number most) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || !(number >= least && number <= most)) {
        throw InputError(fmt::format("--{} takes a {}number from {} to {}, not '{}'", name,
                                     std::is_integral_v<Number> ? "whole " : "", least, most, text));
    }
    return number;
}

/// Nothing where the option is unset.
std::optional<std::string> plain(const Value& value, std::string_view name) {
    auto text = text_of(value);
    if (!text && value.index() != 0)
        throw InputError(fmt::format("--{} does not take a value of this type", name));
    return text;
}

template <class Kept, class Number>
Value value_of(std::optional<Number> number) {
    return number ? Value(static_cast<Kept>(*number)) : Value();
}

Value value_of(std::string_view text) {
    return text.empty() ? Value() : Value(std::string(text));
}

class MatrixInMemory final : public MatrixSource {
public:
    explicit MatrixInMemory(std::shared_ptr<const Counts> counts) : counts_(std::move(counts)) {}

    [[nodiscard]] Capture read(const ReadOptions& options, const Comm& comm) const override {
        return capture_of(*counts_, options, comm);
    }

private:
    std::shared_ptr<const Counts> counts_;
};

}  // namespace

double parse_number(const std::string& text, std::string_view name, double least, double most) {
    return parse_bounded(text, name, least, most);
}

std::size_t parse_whole(const std::string& text, std::string_view name, std::size_t least, std::size_t most) {
    return parse_bounded(text, name, least, most);
}

std::size_t parse_choice(const std::string& text, std::string_view name,
                         std::span<const std::string_view> choices) {
    const auto found = std::ranges::find(choices, lower_case(text));
    if (found == choices.end())
        throw InputError(fmt::format("--{} takes one of {}, not '{}'", name, fmt::join(choices, ", "), text));
    return found - choices.begin();
}

std::optional<std::string> text_of(const Value& value) {
    const auto spell = []<class Held>(const Held& held) -> std::optional<std::string> {
        if constexpr (std::is_same_v<Held, Texts>) return fmt::to_string(fmt::join(held, ","));
        if constexpr (std::is_arithmetic_v<Held> || std::is_same_v<Held, std::string>)
            return fmt::format("{}", held);
        return std::nullopt;
    };
    return std::visit(spell, value);
}

Value OptionSet::declare(Option option) {
    auto given = given_.extract(option.name);
    option.group = group_;
    if (listing_ != nullptr) listing_->push_back(std::move(option));
    return given ? std::move(given.mapped()) : Value();
}

void OptionSet::record(Text name, const Value& value) {
    nlohmann::json json;
    const auto take = [&]<class Held>(const Held& held) {
        if constexpr (std::is_arithmetic_v<Held> || std::is_same_v<Held, std::string> ||
                      std::is_same_v<Held, Texts>)
            json = held;
    };
    std::visit(take, value);
    json_ += fmt::format("{}\"{}\":{}", json_.empty() ? "" : ",", name,
                         json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

OptionSet::Heading OptionSet::heading(Text group) {
    group_ = group;
    return {};
}

bool OptionSet::flag(Text name, Text help) {
    const auto given =
        plain(declare({std::string(name), Type::flag, std::string(help), false}), name).value_or("false");
    const bool set = given == "1.0" || is_named(given, {"true", "t", "yes", "y", "on", "1"});
    if (!set && given != "0.0" && !is_named(given, {"false", "f", "no", "n", "off", "0"}))
        throw InputError(fmt::format("--{} takes TRUE or FALSE, not '{}'", name, given));
    record(name, set);
    return set;
}

std::optional<std::size_t> OptionSet::whole(Text name, Bounds<std::size_t> bounds, Text help,
                                            std::optional<std::size_t> usual) {
    const Value given =
        declare({std::string(name), Type::whole, std::string(help), value_of<std::int64_t>(usual),
                 narrow<std::int64_t>(bounds.least), narrow<std::int64_t>(bounds.most)});
    if (const auto typed = plain(given, name)) usual = parse_whole(*typed, name, bounds.least, bounds.most);
    record(name, value_of<std::int64_t>(usual));
    return usual;
}

std::optional<double> OptionSet::number(Text name, Bounds<double> bounds, Text help,
                                        std::optional<double> usual, Text word) {
    const auto value = [&] { return usual ? Value(*usual) : value_of(word); };
    const Value given = declare({std::string(name), Type::number, std::string(help), value(), bounds.least,
                                 bounds.most, Texts(word.empty() ? 0 : 1, std::string(word))});
    if (const auto typed = plain(given, name); typed && (word.empty() || lower_case(*typed) != word))
        usual = parse_number(*typed, name, bounds.least, bounds.most);
    record(name, value());
    return usual;
}

std::string OptionSet::text(Text name, Text help, Text usual) {
    const Value given = declare({std::string(name), Type::text, std::string(help), value_of(usual)});
    std::string value = plain(given, name).value_or(std::string(usual));
    record(name, value_of(value));
    return value;
}

std::set<std::size_t> OptionSet::pick(Text name, Type type, Words words, Text help, Text usual) {
    const Texts choices(words.begin(), words.end());
    const Value given =
        declare({std::string(name), type, std::string(help), value_of(usual), {}, {}, choices});
    std::string typed = plain(given, name).value_or(std::string(usual));
    std::set<std::size_t> picked;
    if (type == Type::list) {
        std::ranges::replace(typed, ',', ' ');
        std::istringstream items(typed);
        for (std::string item; items >> item;) picked.insert(parse_choice(item, name, words));
    } else if (given.index() != 0 || !usual.empty()) {
        picked.insert(parse_choice(typed, name, words));
    }
    Texts names;
    for (const std::size_t at : picked) names.emplace_back(words[at]);
    record(name, type == Type::list ? Value(names) : value_of(names.empty() ? Text() : Text(names.front())));
    return picked;
}

Attachment OptionSet::attachment(Text name, Type type, Text help, std::initializer_list<Text> words) {
    const Value given =
        declare({std::string(name), type, std::string(help), {}, {}, {}, Texts(words.begin(), words.end())});
    Attachment value{fmt::format("the given {}", name)};
    const auto* counts = std::get_if<std::shared_ptr<const Counts>>(&given);
    if (counts != nullptr && *counts && type == Type::matrix) {
        value.source = std::make_shared<MatrixInMemory>(*counts);
    } else if (const auto* frame = std::get_if<Frame>(&given); frame != nullptr && type != Type::matrix) {
        value.contents = std::make_shared<TextTable>(value.name, *frame);
    } else if (const auto* genes = std::get_if<Texts>(&given); genes != nullptr && type == Type::table) {
        value.contents = std::make_shared<TextTable>(value.name, Frame{{"gene", *genes}});
    } else {
        value.name = plain(given, name).value_or("");
        if (!value.empty() && std::ranges::find(words, value.name) == words.end()) {
            attached_.push_back(value.name);
            if (open_) value = open_(value.name, type);
        }
    }
    record(name, value_of(value.name));
    return value;
}

}  // namespace untwin
