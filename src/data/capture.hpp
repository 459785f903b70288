#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ranks/comm.hpp"
#include "numeric/cells/labels.hpp"
#include "numeric/cells/packed_cells.hpp"
#include "numeric/cells/table.hpp"
#include "untwin/counts.hpp"

namespace untwin {

/// What a matrix's values are, judged by the values themselves.
enum class ValueKind : std::uint8_t {
    counts,             ///< Whole molecules.
    fractional_counts,  ///< Molecules, some shared among genes.
    normalised,         ///< Not negative, but no counts.
    scaled              ///< Some are negative.
};

[[nodiscard]] inline bool is_counts(ValueKind kind) {
    return kind == ValueKind::counts || kind == ValueKind::fractional_counts;
}

/// A count of over 2^24, which SparseCells holds rounded.
struct LargeCount {
    /// Among this rank's cells.
    CellId cell = 0;
    /// Among the cell's entries, those of OtherFeatures last.
    std::uint32_t entry = 0;
    std::int64_t count = 0;
};

/// The features that are not genes, such as antibodies, tags and peaks.
struct OtherFeatures {
    std::vector<std::string> names;
    std::vector<std::string> ids;
    std::vector<std::string> types;
    PackedCells cells;
};

/// Of some cells. `others` has no cells where the input has no such features.
struct CellValues {
    SparseCells genes;
    SparseCells others;
};

/// The checked values of a matrix of many captures, which stay in its file. The same on every rank.
class StoredCells {
public:
    virtual ~StoredCells() = default;
    /// Of ascending cells that lie close together, or are of one capture. For one thread at a time. Does not
    /// communicate.
    [[nodiscard]] virtual CellValues read(std::span<const CellId> cells) const = 0;

    Labels samples;
    /// Of each cell: the sum over its genes, or over its other features if there are none, and the number of
    /// its values of every type.
    std::vector<double> totals;
    std::vector<std::uint32_t> lengths;
    double largest = 0;
    /// Of each capture; empty where all values are whole, or some are negative.
    std::vector<ValueKind> kinds;
};

/// Where an input came from, for messages and the summary.
struct Provenance {
    std::filesystem::path path;
    /// What a lone capture is called, unless the user says.
    std::string name = "sample";
    std::string format;
    /// The element of the file that was read, such as `raw/X`.
    std::string matrix;
    /// A dense table of text, as ICGS and R write.
    bool is_text = false;
    /// The file's values do not lie cell by cell, and so are all read before they are rearranged.
    bool by_gene = false;
    /// They may not lie gene by gene either, which takes more memory.
    bool in_any_order = false;
    /// Of the barcodes and values read; the same on any number of ranks.
    std::string checksum;
    /// Choices made in reading that the user should hear of.
    std::vector<std::string> notes;
};

/// What an input says of its cells and genes beside their names.
struct Annotations {
    /// Per-cell annotations that can serve as clusters or samples, `column_clusters-flat` among them.
    std::map<std::string, Labels> columns;
    /// ICGS's `row_clusters-flat`.
    std::optional<Labels> gene_clusters;
    /// The input's own UMAP, cells by 2; empty where it has none.
    Table<float> umap;
    /// As the input names it, or empty.
    std::string chemistry;
};

/// Counts once they are checked, whether they came from a file or from memory. Every rank holds all that
/// describes them, and the values of its own cells only.
struct Capture : Provenance, Annotations {
    std::vector<std::string> barcodes;
    /// Some barcode comes twice, and so a cell is known by its capture and its barcode.
    bool barcodes_repeat = false;
    /// Symbols where the input has them.
    std::vector<std::string> gene_names;
    /// Empty where the input has names only.
    std::vector<std::string> gene_ids;
    /// Each gene's genome; empty where the input names none.
    std::vector<std::string> genomes;

    ValueKind kind = ValueKind::counts;
    /// They follow those of the rank before. Of a file, they are Comm::share(barcodes.size()).
    PackedCells cells;
    /// Of the same cells, where `others.names` is not empty.
    OtherFeatures others;
    /// Of the same cells, in their order; only where `kind` is `counts`.
    std::vector<LargeCount> large_counts;
    /// Where this is set, no rank holds any cells, and `large_counts` are those of all.
    std::shared_ptr<const StoredCells> stored;
};

struct ReadOptions {
    /// The matrix to read; `X` is the main one. Empty: the raw counts, wherever they are.
    std::string layer;
    /// Whether the caller can tell apart the cells that share a barcode. A file with a column of captures
    /// that does so is read in any case.
    bool barcodes_may_repeat = false;
    /// Whether a matrix of other features alone is refused.
    bool needs_genes = true;
    /// The names or ids of features that are tags, though the input lists them as genes.
    std::vector<std::string> tags = {};
    /// An input that has nothing but genes, and few of them, holds tags.
    bool tags_alone = false;
};

/// Copies and checks counts in memory, as a file's are. Each rank gives the cells that follow those of the
/// rank before, and keeps them. Collective; an error reaches all ranks.
[[nodiscard]] Capture capture_of(const Counts& mine, const ReadOptions& options, const Comm& comm);

/// The labels of the cells of all ranks, from a column of this rank's. Collective.
[[nodiscard]] Labels gather_labels(const Column& mine, const Comm& comm);

/// Refuses a matrix that is empty or past the limits.
void check_size(const std::filesystem::path& path, std::string_view place, std::uint64_t cells,
                std::uint64_t genes);

/// Keeps `labels` as a column of the capture if they can be clusters or samples.
void offer_column(Capture& capture, const std::string& name, Labels labels);

}  // namespace untwin
