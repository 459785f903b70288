#include "io/formats/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.hpp"
#include "data/features.hpp"
#include "io/store/pieces.hpp"

namespace untwin::io {
namespace {

/// Some features of a matrix, which lie in the file by themselves: a genome or a modality.
struct FeatureBlock {
    std::function<SparseCells(Range, LargeValues)> read;
    /// The place of each of its cells among those of the matrix, or no_place.
    std::vector<CellId> cells;
    GeneId first_gene = 0;
    std::size_t genes = 0;
};

Piece read_block(const FeatureBlock& block, Range wanted, LargeValues large) {
    const auto is_wanted = [&](CellId cell) { return wanted.contains(cell); };
    std::vector<CellId> chosen;
    Piece piece;
    piece.order = block.first_gene;
    const auto first =
        static_cast<CellId>(std::ranges::find_if(block.cells, is_wanted) - block.cells.begin());
    for (CellId cell = first; cell < block.cells.size(); ++cell) {
        if (!is_wanted(block.cells[cell])) continue;
        chosen.push_back(cell - first);
        piece.majors.push_back(static_cast<CellId>(block.cells[cell] - wanted.begin));
    }
    if (chosen.empty()) return piece;
    piece.runs = block.read({first, std::size_t{first} + chosen.back() + 1}, large);
    if (piece.runs.size() > chosen.size()) piece.runs = select_cells(piece.runs, chosen);
    // An index past this block's genes must stay out of range.
    for (GeneId& gene : piece.runs.genes) gene = gene < block.genes ? gene + block.first_gene : ~GeneId{0};
    return piece;
}

auto reader_of(std::vector<FeatureBlock> all) {
    return [blocks = std::move(all)](Range cells, LargeValues large) {
        Pieces pieces;
        for (const FeatureBlock& block : blocks) pieces.add(read_block(block, cells, large));
        return pieces.assemble(Major::cells, cells.size(), blocks.back().first_gene + blocks.back().genes);
    };
}

}  // namespace

Source join_genomes(std::vector<Source> sources) {
    if (sources.size() == 1) return std::move(sources[0]);
    Source joined;
    Capture& capture = joined.capture;
    capture.by_gene = true;
    capture.format = sources[0].capture.format;
    capture.chemistry = sources[0].capture.chemistry;
    std::vector<FeatureBlock> genomes;
    std::unordered_map<std::string_view, CellId> cell_of;
    for (const Source& source : sources) {
        const Capture& part = source.capture;
        FeatureBlock genome{
            source.read, {}, narrow<GeneId>(capture.gene_names.size()), part.gene_names.size()};
        const std::size_t earlier = capture.barcodes.size();
        for (const auto& barcode : part.barcodes) {
            const auto entry = cell_of.try_emplace(barcode, narrow<CellId>(capture.barcodes.size())).first;
            // One that this genome has twice is listed twice, and so refused with other duplicates.
            if (entry->second >= earlier) capture.barcodes.push_back(barcode);
            genome.cells.push_back(entry->second);
        }
        const auto& ids = part.gene_ids.empty() ? part.gene_names : part.gene_ids;
        capture.gene_names.insert(capture.gene_names.end(), part.gene_names.begin(), part.gene_names.end());
        capture.gene_ids.insert(capture.gene_ids.end(), ids.begin(), ids.end());
        capture.genomes.resize(capture.gene_names.size(), part.matrix);
        capture.matrix += (capture.matrix.empty() ? "" : "+") + part.matrix;
        joined.nonzeros += source.nonzeros;
        genomes.push_back(std::move(genome));
    }
    capture.notes.push_back(
        fmt::format("the genomes {} are read together; --layer picks one", capture.matrix));
    joined.read = reader_of(std::move(genomes));
    return joined;
}

std::vector<CellId> places_among(std::span<const std::string> barcodes, std::span<const std::string> others) {
    if (std::ranges::equal(barcodes, others)) return indices_of({0, others.size()});
    std::unordered_map<std::string_view, CellId> first;
    std::vector<CellId> next(others.size());
    for (auto place = narrow<CellId>(others.size()); place-- > 0;)
        next[place] = std::exchange(first.try_emplace(others[place], no_place).first->second, place);
    std::vector<CellId> places(barcodes.size(), no_place);
    for (std::size_t cell = 0; cell < barcodes.size(); ++cell) {
        if (const auto found = first.find(barcodes[cell]); found != first.end() && found->second != no_place)
            places[cell] = std::exchange(found->second, next[found->second]);
    }
    return places;
}

std::size_t add_modality(Source& source, Source more) {
    Capture& capture = source.capture;
    const Capture& part = more.capture;
    auto places = places_among(part.barcodes, capture.barcodes);
    auto found = places;
    std::erase(found, no_place);
    if (found.empty()) return 0;
    // Joining captures leaves NaN where one lacks a feature.
    const auto read_more = [read = std::move(more.read)](Range cells, LargeValues large) {
        SparseCells values = read(cells, large);
        std::ranges::replace_if(
            values.values, [](float value) { return !(value >= 0); }, 0.0F);
        return values;
    };
    const std::size_t genes = capture.gene_names.size();
    source.read = reader_of({{std::move(source.read), indices_of({0, capture.barcodes.size()}), 0, genes},
                             {read_more, std::move(places), narrow<GeneId>(genes), part.gene_names.size()}});
    if (!are_feature_types(source.feature_types)) source.feature_types.assign(genes, "Gene Expression");
    source.feature_types = concatenated(source.feature_types, more.feature_types);
    if (!capture.gene_ids.empty())
        capture.gene_ids =
            concatenated(capture.gene_ids, part.gene_ids.empty() ? part.gene_names : part.gene_ids);
    capture.gene_names = concatenated(capture.gene_names, part.gene_names);
    if (!capture.genomes.empty()) capture.genomes.resize(capture.gene_names.size());
    capture.by_gene |= part.by_gene || !std::ranges::is_sorted(found);
    source.reads_on_any_thread = false;
    source.nonzeros += more.nonzeros;
    source.chunk_values = std::max(source.chunk_values, more.chunk_values);
    source.nonzeros_exact &= more.nonzeros_exact;
    return found.size();
}

void check_length(const std::filesystem::path& path, std::string_view place, std::uint64_t length,
                  std::uint64_t expected, std::string_view items) {
    if (length == expected) return;
    throw InputError(
        path, place,
        fmt::format(
            "has {} entries, but the matrix has {} {}; export the matrix and its lists again, together",
            length, expected, items));
}

}  // namespace untwin::io
