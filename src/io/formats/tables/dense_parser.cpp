#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "data/names.hpp"
#include "io/formats/tables/dense_text.hpp"
#include "io/store/text/number_text.hpp"

namespace untwin::io {
namespace {

bool is_summary(std::string_view name) {
    return is_total(name) || counts_unassigned_reads(name);
}

/// One row of a block at a time.
class RowParser {
public:
    RowParser(const DenseLayout& layout, const TextBlock& block, LargeValues large)
        : layout_(layout),
          block_(block),
          large_(large),
          separator_(layout.separator),
          at_(block.text.data()),
          end_(at_ + block.text.size()) {}

    /// Moves to the next row that is neither empty nor a comment.
    bool find_row() {
        for (const char* next = at_; next < end_; ++next) {
            if (*next == '#' && next == at_) {
                const char* line_end = std::find_if(next, end_, ends_line);
                if (std::find(next, line_end, separator_) == line_end || next[1] == ' ') next = line_end;
            }
            if (ends_line(*next)) {
                at_ = next + 1;
            } else if (*next != separator_ && *next != ' ' && *next != '"') {
                return true;
            }
        }
        return false;
    }

    std::string take_label() {
        std::string label = take_any_field();
        if (*at_ == separator_) ++at_;
        return label;
    }

    /// Writes the row's values that are not zero, and returns their number.
    std::size_t take_values(GeneId* columns, float* values) {
        const std::size_t width = layout_.column_names.size();
        const char separator = separator_;
        const std::uint64_t four_zeros =
            0x0001000100010001U * (std::uint64_t{'0'} | static_cast<std::uint64_t>(separator) << 8U);
        const char* at = at_;
        std::size_t count = 0;
        std::size_t column = 0;
        while (true) {
            // Most of a matrix is zeros, which are passed four at a time.
            std::uint64_t other = 0;
            for (; (other = word_at(at) ^ four_zeros) == 0; at += sizeof other) column += 4;
            const auto zeros = static_cast<std::size_t>(std::countr_zero(other)) / 16;
            at += 2 * zeros;
            column += zeros;
            if (column >= width) break;

            float value = 0;
            const char* next = at;
            if (!take_plain_number(next, value) || (*next != separator && !ends_line(*next))) {
                at_ = at;
                value = take_any_value(column);
                next = at_;
            }
            columns[count] = static_cast<GeneId>(column++);
            values[count] = value;
            count += value != 0 ? 1 : 0;
            at = next;
            if (*at != separator) break;
            ++at;
        }
        at_ = at;
        while (*at_ == separator || *at_ == ' ') ++at_;
        if (column != width || !ends_line(*at_)) throw_wrong_width(column);
        return count;
    }

    [[noreturn]] void fail(const std::string& problem) const {
        throw_at(layout_.path, block_.position_of(at_), problem);
    }

private:
    [[noreturn]] void throw_wrong_width(std::size_t values) const {
        const std::size_t width = layout_.column_names.size();
        fail(
            values < width
                ? fmt::format(
                      "has {} values, but the header names {}; the file may be truncated, so export it again",
                      values, width)
                : fmt::format("has more values than the {} that the header names; export the file again",
                              width));
    }

    std::string take_any_field() {
        std::string_view rest(at_, end_);
        std::string field;
        if (!take_field(rest, separator_, field) || std::ranges::any_of(field, ends_line))
            fail("a quote is opened and never closed; close or remove it");
        at_ = rest.data();
        return field;
    }

    [[gnu::noinline]] float take_any_value(std::size_t column) {
        if (ends_line(*at_)) throw_wrong_width(column);
        const std::string field = take_any_field();
        const float value = as_value(to_matrix_value(field, separator_), large_);
        if (!std::isfinite(value)) fail(not_a_value(field, layout_.column_names[column]));
        return value;
    }

    const DenseLayout& layout_;
    const TextBlock& block_;
    LargeValues large_;
    char separator_;
    const char* at_;
    const char* end_;
};

}  // namespace

DenseRows DenseParser::parse(const TextBlock& block) {
    // A value takes two bytes at the least.
    columns_.resize(block.text.size() / 2 + 1);
    values_.resize(columns_.size());
    DenseRows rows;
    rows.labels.resize(layout_->label_names.size());
    std::size_t count = 0;
    for (RowParser parser(*layout_, block, large_); parser.find_row();) {
        for (auto& labels : rows.labels) labels.push_back(parser.take_label());
        std::string& name = rows.labels[layout_->name_label].back();
        if (name.empty()) name = rows.labels[0].back();
        if (name.empty())
            parser.fail("the row has no name; begin each row with the name of its gene or cell");
        const std::size_t length = parser.take_values(columns_.data() + count, values_.data() + count);
        if (is_summary(name) || (layout_->name_label > 0 && is_summary(rows.labels[0].back()))) {
            for (auto& labels : rows.labels) labels.pop_back();
        } else {
            rows.values.offsets.push_back(count += length);
        }
    }
    rows.values = copy_runs(std::move(rows.values.offsets), columns_.data(), values_.data());
    rows.values.gene_count = layout_->column_names.size();
    return rows;
}

}  // namespace untwin::io
