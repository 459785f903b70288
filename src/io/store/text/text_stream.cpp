#include "io/store/text/text_stream.hpp"

#include <fmt/format.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <mutex>

#include "base/parallel.hpp"
#include "data/limits.hpp"
#include "io/store/text/records.hpp"
#include "untwin/core/error.hpp"

namespace untwin::io {
namespace {

constexpr std::size_t input_bytes = std::size_t{128} << 10U;
/// Small enough to be parsed from the cache that it was read into.
constexpr std::size_t block_bytes = std::size_t{256} << 10U;
/// Threads take turns at the inflater, which idles while the next one wakes. Larger blocks mean fewer turns.
constexpr std::size_t gzipped_block_bytes = 4 * block_bytes;
constexpr std::size_t head_step = std::size_t{32} << 10U;
constexpr std::string_view gzip_mark = "\x1f\x8b";
constexpr std::uint64_t no_end = std::numeric_limits<std::uint64_t>::max();

void check_line_length(const std::filesystem::path& path, std::size_t bytes) {
    if (bytes <= limits::line_bytes) return;
    throw InputError(path, "",
                     fmt::format("has a line of over {} MiB, the limit; save the matrix as .h5ad",
                                 limits::line_bytes >> 20U));
}

void check_is_text(const std::filesystem::path& path, std::string_view text) {
    if (text.find('\0') == std::string_view::npos && !text.starts_with("PK\3\4")) return;
    throw InputError(path, "",
                     "is not UTF-8 text, but perhaps UTF-16, a workbook or an archive; "
                     "save it as CSV or tab-separated text in UTF-8");
}

/// Appends up to `step` bytes, and tells whether more may follow.
bool append(TextStream& stream, std::string& text, std::size_t step) {
    const std::size_t old = text.size();
    text.resize(old + step);
    text.resize(old + stream.read(text.data() + old, step));
    return text.size() == old + step;
}

/// Cuts a stream into blocks of the lines that begin from `begin` up to `end`.
class BlockCutter {
public:
    BlockCutter(const std::filesystem::path& path, TextStream& stream, Range bytes, bool mid_line)
        : path_(path),
          stream_(stream),
          position_(bytes.begin - (mid_line ? 1 : 0)),
          end_(bytes.end),
          mid_line_(mid_line) {
        stream.skip_to(position_);
    }

    std::optional<TextBlock> next(Buffer<char>& buffer) {
        if (position_ >= end_) return std::nullopt;
        TextBlock block{fill(buffer), position_};
        position_ += block.text.size();
        if (position_ > end_)
            block.text =
                block.text.substr(0, block.text.find_first_of("\r\n", end_ - 1 - block.position) + 1);
        if (drained_) end_ = 0;
        if (std::exchange(mid_line_, false)) {
            const std::size_t skipped = block.text.find_first_of("\r\n") + 1;
            block = {block.text.substr(skipped), block.position + skipped};
        }
        return block;
    }

private:
    std::string_view fill(Buffer<char>& buffer) {
        buffer.assign(rest_.begin(), rest_.end());
        std::size_t size = rest_.size();
        std::size_t cut = 0;
        const std::size_t step = stream_.gzipped() ? gzipped_block_bytes : block_bytes;
        while (cut == 0) {
            check_line_length(path_, size);
            buffer.resize(size + step + 1 + TextBlock::padding);
            const std::size_t old = size;
            size += stream_.read(buffer.data() + size, step);
            drained_ = size < old + step;
            if (drained_) buffer[size++] = '\n';
            for (cut = size; cut > old && !ends_line(buffer[cut - 1]);) --cut;
            if (cut == old) cut = 0;
        }
        rest_.assign(buffer.data() + cut, size - cut);
        std::memset(buffer.data() + cut, '\n', TextBlock::padding);
        return {buffer.data(), cut};
    }

    const std::filesystem::path& path_;
    TextStream& stream_;
    std::uint64_t position_;
    std::uint64_t end_;
    bool mid_line_;
    bool drained_ = false;
    std::string rest_;
};

}  // namespace

TextStream::TextStream(std::filesystem::path path)
    : path_(std::move(path)), file_(path_), input_(input_bytes) {
    if (file_.number < 0) throw_unreadable(path_);
    refill();
    if (!waiting_.starts_with(gzip_mark)) return;
    inflater_ = std::make_unique<inflate_state>();
    isal_inflate_init(inflater_.get());
    inflater_->crc_flag = ISAL_GZIP;
}

TextStream::~TextStream() = default;

std::size_t TextStream::fetch(char* out, std::size_t size) {
    std::size_t done = 0;
    while (done < size) {
        const auto got = ::read(file_.number, out + done, size - done);
        if (got == 0) break;
        if (got < 0 && errno != EINTR) throw_unreadable(path_);
        if (got > 0) done += got;
    }
    fetched_ += done;
    return done;
}

void TextStream::refill() {
    const std::size_t kept = waiting_.size();
    if (kept > 0) std::memmove(input_.data(), waiting_.data(), kept);
    waiting_ = {input_.data(), kept + fetch(input_.data() + kept, input_.size() - kept)};
}

std::size_t TextStream::inflate(char* out, std::size_t size) {
    inflate_state& state = *inflater_;
    state.next_out = reinterpret_cast<std::uint8_t*>(out);
    state.avail_out = narrow<std::uint32_t>(size);
    while (state.avail_out > 0) {
        // Topped up early, so that the header of a further member is never split.
        if (waiting_.size() < input_bytes / 16) refill();
        if (state.block_state == ISAL_BLOCK_FINISH) {
            if (waiting_.find_first_not_of('\0') == std::string_view::npos) break;
            isal_inflate_reset(&state);
            state.crc_flag = ISAL_GZIP;
        }
        state.next_in = reinterpret_cast<std::uint8_t*>(input_.data() + (waiting_.data() - input_.data()));
        state.avail_in = static_cast<std::uint32_t>(waiting_.size());
        const std::uint32_t room = state.avail_out;
        const bool failed = isal_inflate(&state) != ISAL_DECOMP_OK;
        const bool stuck = state.avail_in == waiting_.size() && state.avail_out == room &&
                           state.block_state != ISAL_BLOCK_FINISH;
        if (failed || stuck) {
            throw InputError(path_, fmt::format("near byte {}", consumed()),
                             fmt::format("the gzip data is {}; copy or download the file again",
                                         failed ? "corrupt" : "truncated"));
        }
        waiting_.remove_prefix(waiting_.size() - state.avail_in);
    }
    return size - state.avail_out;
}

std::size_t TextStream::read(char* out, std::size_t size) {
    if (gzipped()) return inflate(out, size);
    const std::size_t ready = waiting_.copy(out, size);
    waiting_.remove_prefix(ready);
    return ready + fetch(out + ready, size - ready);
}

void TextStream::skip_to(std::uint64_t position) {
    if (gzipped()) {
        Buffer<char> skipped(position);
        inflate(skipped.data(), skipped.size());
        return;
    }
    if (lseek(file_.number, narrow<off_t>(position), SEEK_SET) < 0) throw_unreadable(path_);
    waiting_ = {};
    fetched_ = position;
}

std::string read_text(const std::filesystem::path& path) {
    TextStream stream(path);
    std::string text;
    std::error_code ignored;
    if (const auto size = std::filesystem::file_size(path, ignored); size <= limits::table_bytes)
        text.reserve(size + block_bytes);
    for (bool more = true; more;) {
        const std::size_t old = text.size();
        more = append(stream, text, block_bytes);
        check_is_text(path, std::string_view(text).substr(old));
        if (text.size() <= limits::table_bytes) continue;
        throw InputError(path, "",
                         fmt::format("is over {} MiB, the limit for a table; keep only the columns needed",
                                     limits::table_bytes >> 20U));
    }
    return text;
}

TextHead read_head(const std::filesystem::path& path, std::size_t lines) {
    TextStream stream(path);
    TextHead head;
    std::size_t whole = 0;
    for (std::size_t found = 0; found < lines && whole < limits::line_bytes / 4;) {
        const std::size_t old = head.text.size();
        const bool more = append(stream, head.text, head_step);
        check_is_text(path, std::string_view(head.text).substr(old));
        if (!more) return head;
        for (std::size_t at = old; at < head.text.size(); ++at) {
            if (!ends_line(head.text[at])) continue;
            found += at > whole && !is_comment(std::string_view(head.text).substr(whole)) ? 1 : 0;
            whole = at + 1;
        }
        check_line_length(path, head.text.size() - whole);
    }
    // The inflater works ahead, and so its ratio shows only after some more.
    if (stream.gzipped()) append(stream, head.text, 2 * block_bytes);
    head.scale = static_cast<double>(std::filesystem::file_size(path)) /
                 static_cast<double>(stream.consumed()) * static_cast<double>(head.text.size()) /
                 static_cast<double>(whole);
    head.text.resize(whole);
    return head;
}

void for_each_block(const std::filesystem::path& path, std::uint64_t start, std::size_t part,
                    std::size_t parts, const std::function<void(const TextBlock&)>& visit) {
    TextStream stream(path);
    // A plain file is shared by bytes. A gzipped one has no way in but its start, so parts take its blocks in
    // turn.
    const bool in_turn = stream.gzipped() || parts == 1;
    Range bytes{start, no_end};
    if (!in_turn) {
        const Range share =
            even_share(std::max<std::uint64_t>(std::filesystem::file_size(path), start) - start, part, parts);
        if (share.size() == 0) return;
        bytes = {start + share.begin, start + share.end};
    }
    BlockCutter cutter(path, stream, bytes, bytes.begin > start);

    std::mutex lock;
    std::size_t taken = 0;
    std::size_t failed_turn = no_end;
    std::exception_ptr failure;
    parallel_for(thread_count(), [&](std::size_t /*worker*/) {
        Buffer<char> buffer;
        std::unique_lock guard(lock);
        while (!failure) {
            const std::size_t turn = taken++;
            try {
                auto block = cutter.next(buffer);
                if (!block) return;
                block->turn = turn;
                guard.unlock();
                if (!in_turn || turn % parts == part) visit(*block);
                guard.lock();
            } catch (...) {
                if (!guard.owns_lock()) guard.lock();
                if (turn < failed_turn) failure = std::current_exception();
                failed_turn = std::min(failed_turn, turn);
            }
        }
    });
    if (failure) std::rethrow_exception(failure);
}

void throw_at(const std::filesystem::path& path, std::uint64_t position, std::string_view problem) {
    TextStream stream(path);
    Buffer<char> buffer(block_bytes);
    std::size_t line = 1;
    char before = 0;
    while (const std::size_t got =
               stream.read(buffer.data(), std::min<std::uint64_t>(buffer.size(), position))) {
        for (std::size_t at = 0; at < got; before = buffer[at++]) {
            line += buffer[at] == '\r' || (buffer[at] == '\n' && before != '\r') ? 1 : 0;
        }
        position -= got;
    }
    throw InputError(path, fmt::format("line {}", line), problem);
}

}  // namespace untwin::io
