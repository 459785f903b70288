#include "untwin/io/capture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "io/check_cells.hpp"
#include "io/dense_text.hpp"
#include "io/formats.hpp"
#include "io/names.hpp"
#include "io/value_kind.hpp"
#include "untwin/core/range.hpp"
#include "untwin/core/text.hpp"
#include "untwin/matrix/gene_filter.hpp"

namespace untwin {
namespace {

/// A list that the file lacks stays empty.
std::vector<std::string> select(const std::vector<std::string>& texts, std::span<const GeneId> chosen) {
    return texts.empty() ? texts : select_items(texts, chosen);
}

bool is_gene(const std::string& type) {
    return is_named(type, {"Gene Expression", "GEX", "RNA"});
}

/// Moves the features that are not genes to `capture.others`.
void set_other_features_aside(Capture& capture, const std::vector<std::string>& types) {
    std::vector<GeneId> genes;
    std::vector<GeneId> others;
    for (GeneId feature = 0; feature < types.size(); ++feature) {
        (types[feature].empty() || is_gene(types[feature]) ? genes : others).push_back(feature);
    }
    if (others.empty()) return;
    const std::string other_types = shown(Labels::from_texts(select(types, others)).names);
    if (std::ranges::none_of(types, is_gene)) {
        // Some tools keep other things in that list, such as biotypes.
        if (types[0] != "Peaks" && !types[0].ends_with(" Capture")) return;
        throw InputError(
            capture.path, "",
            fmt::format("has no Gene Expression features, only {}; give the matrix of RNA counts",
                        other_types));
    }
    capture.notes.push_back(fmt::format("only the {} Gene Expression features are used, and not the {} of {}",
                                        genes.size(), others.size(), other_types));
    capture.others = {select(capture.gene_names, others), select(capture.gene_ids, others),
                      select(types, others), select_genes(capture.cells, others)};
    capture.cells = select_genes(capture.cells, genes);
    for (auto* list : {&capture.gene_names, &capture.gene_ids, &capture.genomes})
        *list = select(*list, genes);
}

io::Source read_values(const std::filesystem::path& path, const ReadOptions& options, const Comm& comm) {
    const io::Located input = io::locate(path);
    io::Source source;
    if (input.container == io::Container::dense_text) {
        if (!options.layer.empty() && options.layer != "X") io::throw_no_layer(path, options.layer, {"X"});
        source.capture = io::read_dense_text(io::read_dense_layout(path), comm);
    } else {
        source = io::open_source(input, options);
        source.capture.cells = std::exchange(source.read, {})(comm.share(source.capture.barcodes.size()));
    }
    source.capture.path = path;
    const auto inside = input.matrices[0].lexically_relative(path);
    if (inside.has_parent_path() || (input.container == io::Container::hdf5 && inside != ".")) {
        source.capture.notes.push_back(fmt::format("{} is read from the folder", inside.string()));
    }
    return source;
}

/// A rank's cells, checked.
struct Checked {
    Capture capture;
    /// The number of its first cell.
    std::size_t first = 0;
    io::CellFacts facts;
    std::uint64_t barcodes_checksum = 0;
};

Checked check(io::Source source, std::size_t first) {
    const std::uint64_t checksum = io::check_barcodes(source.capture);
    const io::CellFacts facts = io::check_cells(source.capture, first);
    set_other_features_aside(source.capture, source.feature_types);
    return {std::move(source.capture), first, facts, checksum};
}

/// Judges the values of all ranks. Collective.
Capture finish(Checked mine, const Comm& comm) {
    Capture& capture = mine.capture;
    std::uint64_t checksum = mine.barcodes_checksum;
    bool fractional = false;
    std::optional<std::size_t> negative;
    for (const io::CellFacts& facts : comm.gather_all(std::vector{mine.facts})) {
        checksum += facts.checksum;
        fractional |= facts.fractional;
        if (!negative) negative = facts.first_negative;
    }
    capture.checksum = fmt::format("{:016x}", checksum);
    if (negative && !fractional) {
        throw AgreedInputError(capture.path, io::place_of_cell(capture, *negative),
                               "a count is negative; export the raw counts");
    }
    if (negative) {
        capture.kind = ValueKind::scaled;
    } else if (fractional) {
        const bool counts = is_counts(io::judge_values(capture.cells, mine.first, comm));
        capture.kind = counts ? ValueKind::fractional_counts : ValueKind::normalised;
    }
    return std::move(capture);
}

}  // namespace

Capture read_capture(const std::filesystem::path& path, const ReadOptions& options, const Comm& comm) {
    // In one step, since ranks that wait for each other less often lose less time.
    const auto read_and_check = [&] {
        io::Source source = read_values(path, options, comm);
        const std::size_t first = comm.share(source.capture.barcodes.size()).begin;
        return check(std::move(source), first);
    };
    return finish(comm.all_or_none(read_and_check), comm);
}

Capture capture_from_cells(SparseCells mine, const Comm& comm) {
    const std::size_t first = comm.place_of(mine.size()).begin;
    const auto cells = static_cast<std::size_t>(comm.sum(narrow<std::int64_t>(mine.size())));
    io::Source source;
    Capture& capture = source.capture;
    capture.path = "the matrix";
    capture.format = "memory";
    comm.all_or_none([&] { io::check_size(capture.path, "", cells, mine.gene_count); });
    capture.barcodes = io::numerals(cells);
    capture.gene_names = io::numerals(mine.gene_count);
    capture.cells = std::move(mine);
    return finish(comm.all_or_none([&] { return check(std::move(source), first); }), comm);
}

}  // namespace untwin
