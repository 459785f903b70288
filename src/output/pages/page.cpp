#include "output/pages/page.hpp"

#include <fmt/format.h>
#include <boost/beast/core/detail/base64.hpp>

namespace untwin::report {
namespace {

constexpr char report_text[] =
#include "report/report.inc"
    ;
constexpr char cohort_text[] =
#include "report/cohort.inc"
    ;
constexpr std::string_view data_mark = "<!-- data -->";

void append_json(std::string& text, const Json& data) {
    const std::string json = data.dump(-1, ' ', false, Json::error_handler_t::replace);
    // Without a '<', no text of the user's can end the element or open a comment.
    std::size_t from = 0;
    for (std::size_t at = 0; (at = json.find('<', from)) != std::string::npos; from = at + 1)
        text.append(json, from, at - from).append("\\u003c");
    text.append(json, from);
}

void append_base64(std::string& text, const Json::binary_t& bytes) {
    namespace base64 = boost::beast::detail::base64;
    const std::size_t start = text.size() + 1;
    text.append(base64::encoded_size(bytes.size()) + 2, '"');
    base64::encode(&text[start], bytes.data(), bytes.size());
}

/// Packed members are most of a page, and need no search for letters to escape.
void append_block(std::string& text, const Json& block) {
    if (!block.is_object()) return append_json(text, block);
    text += '{';
    for (auto member = block.begin(); member != block.end(); ++member) {
        if (member != block.begin()) text += ',';
        append_json(text, member.key());
        text += ':';
        if (member->is_binary()) {
            append_base64(text, member->get_binary());
        } else {
            append_json(text, *member);
        }
    }
    text += '}';
}

}  // namespace

Page::Page(PageKind kind, std::size_t most_bytes) : most_bytes_(most_bytes) {
    const std::string_view frame = kind == PageKind::report ? report_text : cohort_text;
    // Untouched room costs nothing, and growing would hold the text twice.
    if (kind == PageKind::report) text_.reserve(most_bytes);
    text_ = frame.substr(0, frame.find(data_mark));
    ending_ = frame.substr(text_.size() + data_mark.size());
}

bool Page::add(std::string_view name, const Json& data, std::size_t spared) {
    if (data.is_null()) return true;
    const std::size_t before = text_.size();
    text_ += fmt::format(R"(<script type="application/json" id="data-{}">)", name);
    append_block(text_, data);
    text_ += "</script>\n";
    const bool fits = text_.size() + ending_.size() + spared <= most_bytes_;
    if (!fits) text_.resize(before);
    return fits;
}

std::string Page::finish() && {
    return std::move(text_.append(ending_));
}

}  // namespace untwin::report
