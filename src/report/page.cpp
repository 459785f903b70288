#include "report/page.hpp"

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

}  // namespace

Page::Page(PageKind kind, std::size_t most_bytes) : most_bytes_(most_bytes) {
    const std::string_view frame = kind == PageKind::report ? report_text : cohort_text;
    text_ = frame.substr(0, frame.find(data_mark));
    ending_ = frame.substr(text_.size() + data_mark.size());
}

bool Page::add(std::string_view name, const Json& data, std::size_t spared) {
    if (data.is_null()) return true;
    const std::string json = data.dump(-1, ' ', false, Json::error_handler_t::replace);
    const std::size_t before = text_.size();
    text_ += fmt::format(R"(<script type="application/json" id="data-{}">)", name);
    // Without a '<', no text of the user's can end the element or open a comment.
    std::size_t from = 0;
    for (std::size_t at = 0; (at = json.find('<', from)) != std::string::npos; from = at + 1)
        text_.append(json, from, at - from).append("\\u003c");
    text_.append(json, from).append("</script>\n");
    const bool fits = text_.size() + ending_.size() + spared <= most_bytes_;
    if (!fits) text_.resize(before);
    return fits;
}

std::string Page::finish() && {
    return std::move(text_.append(ending_));
}

std::string base64(std::span<const std::byte> bytes) {
    namespace codec = boost::beast::detail::base64;
    std::string text(codec::encoded_size(bytes.size()), '\0');
    codec::encode(text.data(), bytes.data(), bytes.size());
    return text;
}

}  // namespace untwin::report
