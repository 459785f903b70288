#include "io/capture.hpp"

#include <fmt/format.h>

#include "base/range.hpp"
#include "base/text.hpp"
#include "data/intake.hpp"
#include "io/atlas.hpp"
#include "io/formats/tables/dense_text.hpp"

namespace untwin {
namespace {

io::Source open_input(const std::filesystem::path& path, const io::Located& input, const ReadOptions& options,
                      io::LargeValues large, const Comm& comm) {
    io::Source source;
    if (input.container == io::Container::dense_text) {
        input.naming_members([&] {
            source = io::read_dense_text(io::read_dense_layout(input.matrices[0], options), large, comm);
        });
    } else {
        source = io::open_source(input, options);
    }
    source.capture.path = path;
    source.capture.name = name_from_path(path);
    const auto inside = input.matrices[0].lexically_relative(input.unpacked ? input.unpacked->path() : path);
    if (inside.has_parent_path() || (input.is_store() && inside != ".")) {
        source.capture.notes.push_back(
            fmt::format("{} is read from the {}", inside.string(), input.unpacked ? "archive" : "folder"));
    }
    return source;
}

Checked read_values(const io::Located& input, io::Source source,
                    std::optional<std::uint64_t> barcodes_checksum, const ReadOptions& options,
                    io::LargeValues large, const Comm& comm) {
    const CellAccess access = !io::reads_in_parts(source.capture) ? CellAccess::all_at_once
                              : source.reads_on_any_thread        ? CellAccess::any_thread
                                                                  : CellAccess::in_parts;
    const auto read = [&](Range cells) {
        SparseCells values;
        input.naming_members([&] { values = source.read(cells, large); });
        if (access == CellAccess::all_at_once) source.read = {};
        return values;
    };
    const RawCells raw{comm.share(source.capture.barcodes.size()), read, access,
                       source.nonzeros / comm.size(), source.chunk_values};
    return check_capture(std::move(source.capture), std::move(source.feature_types), raw, options,
                         barcodes_checksum);
}

/// Reads the input a second time.
void restore_large_counts(Capture& capture, const io::Located& input, const ReadOptions& options,
                          const Comm& comm) {
    constexpr auto remainders = io::LargeValues::remainders;
    const Capture again = read_values(input, open_input(capture.path, input, options, remainders, comm), {},
                                      options, remainders, comm)
                              .capture;
    if (capture.barcodes != again.barcodes || capture.others.names != again.others.names)
        throw InputError(capture.path, "", "changed while it was read; run again once it is saved");
    capture.large_counts =
        io::find_large_counts(capture.cells, capture.others.cells, again.cells, again.others.cells);
}

}  // namespace

Capture read_capture(const std::filesystem::path& path, const ReadOptions& options, const Comm& comm,
                     const Streaming& streaming) {
    std::error_code ignored;
    const bool may_stream =
        streaming.divide && !comm.any(!std::filesystem::is_directory(streaming.scratch, ignored));
    io::Located input;
    io::Source source;
    std::optional<std::uint64_t> barcodes_checksum;
    const Labels* samples = nullptr;
    // In one step, since ranks that wait for each other less often lose less time.
    auto mine = comm.all_or_none([&]() -> std::optional<Checked> {
        input = io::locate(path);
        source = open_input(path, input, options, io::LargeValues::rounded, comm);
        if (may_stream && io::reads_in_parts(source.capture)) {
            barcodes_checksum = check_barcodes(source.capture, options);
            samples = &streaming.divide(source.capture);
            if (samples->names.size() > 1) return std::nullopt;
        }
        Checked all =
            read_values(input, std::move(source), barcodes_checksum, options, io::LargeValues::rounded, comm);
        if (all.facts.large && !all.facts.fractional) restore_large_counts(all.capture, input, options, comm);
        return all;
    });
    if (mine) return judge_capture(std::move(*mine), comm);
    return io::open_atlas(std::move(input), std::move(source), *barcodes_checksum, *samples, options,
                          streaming.scratch, comm);
}

std::string name_from_path(const std::filesystem::path& path) {
    constexpr std::array<std::string_view, 14> generic{
        "",     "counts",   "count",   "matrix", "outs", "filtered",   "raw",
        "gene", "genefull", "soloout", "alevin", "data", "expression", "countsfiltered"};
    for (auto at = std::filesystem::absolute(path).lexically_normal(); at.has_relative_path();
         at = at.parent_path()) {
        auto name = at.filename();
        if (!std::filesystem::is_directory(at) || name.extension() == ".zarr")
            name = is_named(name.extension().string(), {".gz", ".bz2", ".xz", ".zst"}) ? name.stem().stem()
                                                                                       : name.stem();
        std::string text = name.string();
        for (const std::string_view part : {"sample_filtered_feature_bc", "filtered_feature_bc",
                                            "raw_feature_bc", "filtered_gene_bc", "raw_gene_bc"}) {
            text = text.substr(0, text.find(part));
        }
        text.erase(text.find_last_not_of("_-.") + 1);
        if (std::ranges::find(generic, name_key(text)) == generic.end()) return text;
    }
    return "sample";
}

}  // namespace untwin
