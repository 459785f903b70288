#include "io/survey.hpp"

#include <algorithm>
#include <cmath>

#include "data/features.hpp"
#include "io/atlas.hpp"
#include "io/formats/folders.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/tables/dense_text.hpp"
#include "io/store/element.hpp"

namespace untwin {
namespace {

io::Source open_any(const io::Located& input, const ReadOptions& options) {
    if (input.container != io::Container::dense_text) return io::open_source(input, options);
    io::Source source;
    input.naming_members(
        [&] { source = io::open_dense_text(io::read_dense_layout(input.matrices[0], options)); });
    return source;
}

ValueCounts count_values(const io::Located& input, const ReadOptions& options, io::Source& source) {
    // Some formats are read through for each part, so there are few.
    constexpr std::uint64_t values_in_part = 32'000'000;
    const std::size_t parts = std::min<std::uint64_t>(source.nonzeros / values_in_part + 1, 8);
    ValueCounts counts;
    for (std::size_t part = 0; part < parts; ++part) {
        const auto read = part == 0 ? std::exchange(source.read, {}) : io::open_source(input, options).read;
        input.naming_members([&] {
            const PackedCells cells =
                read(even_share(source.capture.barcodes.size(), part, parts), io::LargeValues::rounded);
            counts.nonzeros += cells.nonzeros();
            std::ranges::copy(cell_totals(cells), std::back_inserter(counts.totals));
        });
    }
    return counts;
}

/// By the first cells, where those can be read by themselves. A later count may be eight times as large.
bool has_small_counts(const io::Located& input, const io::Source& source) {
    if (!io::reads_in_parts(source.capture)) return false;
    SparseCells cells;
    input.naming_members([&] {
        cells = source.read({0, std::min<std::size_t>(source.capture.barcodes.size(), 100)},
                            io::LargeValues::rounded);
    });
    return source.capture.gene_names.size() <= UINT16_MAX && cells.nonzeros() >= 10'000 &&
           std::ranges::all_of(cells.values, [](float value) {
               return value >= 0 && value < 8192 && value == std::floor(value);
           });
}

}  // namespace

InputSurvey survey_input(const std::filesystem::path& path, const ReadOptions& options, bool with_totals) {
    const io::Located input = io::locate(path);
    io::Source source = open_any(input, options);
    const bool are_small = has_small_counts(input, source);
    ValueCounts values{source.nonzeros};
    if (source.read && (with_totals || !source.nonzeros_exact)) values = count_values(input, options, source);
    values.are_small = are_small;
    Capture& capture = source.capture;
    capture.path = path;
    capture.name = name_from_path(path);

    set_other_features_aside(capture, std::move(source.feature_types), options);
    return {std::move(capture), std::move(values)};
}

std::vector<std::filesystem::path> input_files(const std::filesystem::path& path) {
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored) && io::is_archive(path))
        return {path};
    const io::Located input = io::locate(path);
    if (input.container == io::Container::zarr) return io::zarr_files(input.matrices[0]);
    if (input.container != io::Container::matrix_market) return input.matrices;
    std::vector<std::filesystem::path> files;
    for (const auto& matrix : input.matrices) {
        const io::MarketFiles parts = io::find_lists(matrix);
        files.insert(files.end(), {matrix, parts.barcodes, parts.features});
        if (!parts.gene_names.empty()) files.push_back(parts.gene_names);
    }
    return files;
}

}  // namespace untwin
