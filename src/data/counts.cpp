#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/features.hpp"
#include "data/frame.hpp"
#include "data/intake.hpp"
#include "data/layers.hpp"
#include "data/names.hpp"
#include "data/value_kind.hpp"
#include "untwin/call.hpp"

// From the caller's arrays to a Capture.

namespace untwin {
namespace {

void require(bool holds, std::string_view rule) {
    if (!holds) throw InputError(fmt::format("untwin::Counts: {}", rule));
}

std::size_t length_of(const Array& array) {
    return std::visit([](auto items) { return items.size(); }, array);
}

/// An index that does not fit becomes one that is out of any range.
template <class To>
void convert(const Array& array, std::size_t first, std::span<To> out) {
    const auto copy = [&]<class From>(std::span<const From> all) {
        const auto items = all.subspan(first);
        require(std::is_integral_v<From> || !std::is_integral_v<To> || out.empty(),
                "offsets and indices must be integers");
        parallel_ranges(out.size(), 1U << 17U, [&](Range range) {
            for (std::size_t at = range.begin; at < range.end; ++at) {
                if constexpr (!std::is_integral_v<To>) {
                    out[at] = static_cast<To>(items[at]);
                } else if constexpr (std::is_integral_v<From>) {
                    out[at] = std::in_range<To>(items[at]) ? static_cast<To>(items[at]) : ~To{0};
                }
            }
        });
    };
    std::visit(copy, array);
}

template <class Number>
SparseCells dense_runs(std::span<const Number> values, std::size_t runs, std::size_t width) {
    std::vector<std::uint32_t> lengths(runs);
    parallel_for(runs, [&](std::size_t run) {
        lengths[run] = static_cast<std::uint32_t>(
            width - std::ranges::count(values.subspan(run * width, width), Number{0}));
    });
    auto sparse = SparseCells::with_lengths(width, lengths);
    parallel_for(runs, [&](std::size_t run) {
        for (std::size_t at = 0, to = sparse.offsets[run]; at < width; ++at) {
            if (values[run * width + at] == 0) continue;
            sparse.genes[to] = static_cast<GeneId>(at);
            sparse.values[to++] = static_cast<float>(values[run * width + at]);
        }
    });
    return sparse;
}

/// A run for each cell, or each feature, as the matrix has them.
class Runs {
public:
    explicit Runs(const Matrix& matrix)
        : matrix_(matrix),
          by_cell_(matrix.order == Matrix::Order::by_cell),
          count_(by_cell_ ? matrix.cells : matrix.features),
          width_(by_cell_ ? matrix.features : matrix.cells),
          offsets_(length_of(matrix.offsets)) {
        if (offsets_.empty()) {
            require(length_of(matrix.values) == count_ * width_,
                    "a matrix without offsets must have a value for each cell and feature");
            return;
        }
        require(offsets_.size() == count_ + 1,
                "offsets must be one more than the cells, or features, that they part");
        convert(matrix.offsets, 0, std::span(offsets_));
        require(offsets_.front() == 0 && std::ranges::is_sorted(offsets_),
                "offsets must start at 0 and never fall");
        require(offsets_.back() == length_of(matrix.values) && offsets_.back() == length_of(matrix.indices),
                "the last offset must be the length of the values and of the indices");
    }

    [[nodiscard]] SparseCells sample() const {
        if (offsets_.empty()) return read({0, std::min(count_, dense_cells_sampled)});
        return read({0, static_cast<std::size_t>(
                            std::lower_bound(offsets_.begin(), offsets_.end() - 1, values_sampled) -
                            offsets_.begin())});
    }

    [[nodiscard]] SparseCells cells() const {
        SparseCells runs = read({0, count_});
        if (by_cell_) return runs;
        require(std::ranges::all_of(runs.genes, [&](CellId cell) { return cell < matrix_.cells; }),
                "an index is out of range for the cells");
        return transposed(runs);
    }

    /// The cells, of which the first is `first` among those of all ranks. They view this object.
    [[nodiscard]] RawCells raw(std::size_t first) const {
        const Range mine{first, first + matrix_.cells};
        if (!by_cell_ || offsets_.empty()) return {mine, [this](Range) { return cells(); }};
        return {mine,
                [this, first](Range part) {
                    return read({part.begin - first, part.end - first});
                },
                CellAccess::any_thread, offsets_.back()};
    }

private:
    [[nodiscard]] SparseCells read(Range runs) const {
        if (offsets_.empty())
            return std::visit([&](auto values) { return dense_runs(values, runs.end, width_); },
                              matrix_.values);
        SparseCells sparse{width_, {}, {}, {}};
        for (std::size_t run = runs.begin; run <= runs.end; ++run)
            sparse.offsets.push_back(offsets_[run] - offsets_[runs.begin]);
        sparse.genes.resize(sparse.nonzeros());
        sparse.values.resize(sparse.nonzeros());
        convert(matrix_.indices, offsets_[runs.begin], std::span(sparse.genes));
        convert(matrix_.values, offsets_[runs.begin], std::span(sparse.values));
        return sparse;
    }

    const Matrix& matrix_;
    bool by_cell_;
    std::size_t count_;
    std::size_t width_;
    /// Empty for a dense matrix, which is read from its start.
    std::vector<std::uint64_t> offsets_;
};

/// Collective.
std::size_t find_layer(std::span<const Matrix> matrices, const std::string& wanted, Capture& capture,
                       const Comm& comm) {
    require(!matrices.empty(), "there must be a matrix");
    std::vector<Layer> layers;
    for (const Matrix& matrix : matrices)
        layers.push_back({matrix.name.empty() ? "X" : matrix.name, matrix.features});
    const auto place_of = [&](const std::string& name) {
        return static_cast<std::size_t>(std::ranges::find(layers, name, &Layer::name) - layers.begin());
    };
    const auto first_cells = [&](const std::string& name) {
        return comm.all_or_none([&] { return Runs(matrices[place_of(name)]).sample(); });
    };
    capture.matrix = find_counts(capture.path, layers, "X", wanted, first_cells, comm, capture.notes);
    return place_of(capture.matrix);
}

std::vector<std::string> find_texts(const Frame& frame, std::initializer_list<std::string_view> names) {
    for (const auto name : names) {
        for (const Column& column : frame) {
            if (is_named(column.name, {name})) return texts_of(column);
        }
    }
    return {};
}

bool has_rows(const Frame& frame, std::size_t rows) {
    return std::ranges::all_of(frame, [&](const Column& column) { return column.size() == rows; });
}

/// Gives `capture`, which has its barcodes, the features and values of `matrix`, or else `values`.
/// Collective.
Capture with_matrix(Capture capture, const Matrix& matrix, std::size_t cells, const ReadOptions& options,
                    const Comm& comm, std::optional<SparseCells> values = {}) {
    const std::size_t first = comm.place_of(cells).begin;
    const double most_features = comm.max(static_cast<double>(matrix.features));
    const auto check = [&] {
        check_size(capture.path, matrix.name, capture.barcodes.size(), matrix.features);
        require(matrix.cells == cells, "all matrices must have the same cells");
        require(static_cast<double>(matrix.features) == most_features,
                "all ranks must give the same features");
        auto names = matrix.feature_names.empty() ? numerals(matrix.features) : matrix.feature_names;
        require(names.size() == matrix.features && has_rows(matrix.feature_columns, matrix.features),
                "feature_names and feature_columns must have an item for each feature");
        auto types = name_features(capture, std::move(names),
                                   [&](auto wanted) { return find_texts(matrix.feature_columns, wanted); });
        if (const auto type = type_of_modality(matrix.name); !type.empty())
            types.assign(matrix.features, std::string(type));
        if (const auto groups = find_texts(matrix.feature_columns, {"row_clusters-flat"}); !groups.empty()) {
            capture.is_text = true;
            capture.gene_clusters = Labels::from_texts(groups);
        }
        const Runs runs(matrix);
        RawCells raw = runs.raw(first);
        if (values) raw = {raw.cells, [&](Range) { return std::move(*values); }};
        return check_capture(std::move(capture), std::move(types), raw, options);
    };
    return judge_capture(comm.all_or_none(check), comm);
}

/// Collective.
void describe_cells(Capture& capture, const Counts& mine, std::size_t cells, const Comm& comm) {
    const bool named = comm.any(!mine.barcodes.empty());
    const bool mapped = comm.any(!mine.umap.empty());
    const double most_columns = comm.max(static_cast<double>(mine.cell_columns.size()));
    comm.all_or_none([&] {
        require(!named || mine.barcodes.size() == cells,
                "barcodes must be empty or have a name for each cell");
        require(!mapped || mine.umap.size() == 2 * cells,
                "umap must be empty or have two numbers for each cell");
        require(has_rows(mine.cell_columns, cells), "cell_columns must have an item for each cell");
        require(static_cast<double>(mine.cell_columns.size()) == most_columns,
                "all ranks must give the same cell_columns");
    });
    capture.barcodes = named ? comm.gather_texts(mine.barcodes)
                             : numerals(static_cast<std::size_t>(comm.sum(narrow<std::int64_t>(cells))));
    capture.umap = {comm.gather_all(Buffer<float>(mine.umap.begin(), mine.umap.end())), 2};
    capture.chemistry = mine.chemistry;
    for (const Column& column : mine.cell_columns) {
        const auto* numbers = std::get_if<Column::Numbers>(&column.values);
        if (!comm.any(numbers != nullptr && !are_group_numbers(*numbers)))
            offer_column(capture, column.name, gather_labels(column, comm));
    }
}

std::vector<std::string> feature_types_of(const Matrix& matrix) {
    return find_texts(matrix.feature_columns, {"feature_types", "feature_type"});
}

/// Collective.
void add_if_counts(Capture& capture, const Matrix& modality, const Comm& comm) {
    SparseCells values = comm.all_or_none([&] {
        require(modality.cells == capture.cells.size(), "all matrices must have the same cells");
        return Runs(modality).cells();
    });
    std::ranges::replace_if(
        values.values, [](float value) { return std::isnan(value); }, 0.0F);
    if (!is_counts(
            judge_values(PackedCells::view_of(values), indices_of({0, capture.barcodes.size()}), comm)))
        return capture.notes.push_back(fmt::format("{} holds no raw counts, and is left out", modality.name));
    Capture more;
    more.path = fmt::format("{}, {}", capture.path.string(), modality.name);
    more.barcodes = capture.barcodes;
    more = with_matrix(std::move(more), modality, modality.cells, {"", true, false}, comm, std::move(values));
    add_features(capture.others, std::move(more.others));
}

}  // namespace

Labels gather_labels(const Column& mine, const Comm& comm) {
    return comm.size() == 1 ? labels_of(mine) : Labels::from_texts(comm.gather_texts(texts_of(mine)));
}

std::size_t choose_layer(std::span<const Matrix> layers, const std::string& wanted) {
    Capture capture;
    capture.path = Counts().name;
    return find_layer(layers, wanted, capture, Comm());
}

std::size_t choose_modality(std::span<const Matrix> modalities) {
    require(!modalities.empty(), "there must be a matrix");
    std::vector<std::string> names;
    for (const Matrix& modality : modalities) names.push_back(modality.name);
    return main_modality(Counts().name, names, [&](std::size_t at) {
        return are_genes(modalities[at].feature_names, feature_types_of(modalities[at]));
    });
}

Capture capture_of(const Counts& mine, const ReadOptions& options, const Comm& comm) {
    const Matrix plain{"",
                       std::max<std::size_t>(mine.offsets.size(), 1) - 1,
                       mine.genes,
                       Matrix::Order::by_cell,
                       mine.offsets,
                       mine.gene_indices,
                       mine.values,
                       mine.feature_names,
                       mine.feature_columns};
    const auto layers = mine.layers.empty() ? std::span(&plain, 1) : std::span(mine.layers);
    Capture capture;
    capture.path = mine.name;
    capture.format = "memory";
    const Matrix& matrix = layers[find_layer(layers, options.layer, capture, comm)];
    describe_cells(capture, mine, matrix.cells, comm);
    capture = with_matrix(std::move(capture), matrix, matrix.cells, options, comm);
    const auto main_types = capture.others.types;
    for (const Matrix& modality : mine.modalities) {
        const std::string_view type = type_of_modality(modality.name);
        if (type.empty() ? !feature_types_of(modality).empty() : std::ranges::count(main_types, type) == 0)
            add_if_counts(capture, modality, comm);
    }
    return capture;
}

}  // namespace untwin
