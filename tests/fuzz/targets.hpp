#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <fstream>

#include "data/annotations/annotations.hpp"
#include "io/attachments.hpp"
#include "io/capture.hpp"
#include "io/store/output.hpp"
#include "io/store/text/read_table.hpp"
#include "io/survey.hpp"

// Each target hands any bytes to a reader, through files in `folder`. The reader must refuse them with an
// InputError or keep its contract; anything else throws.

namespace untwin::fuzz {

inline void require(bool holds, const char* contract) {
    if (!holds) throw std::logic_error(contract);
}

inline std::filesystem::path save(const std::filesystem::path& path, std::string_view bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

/// Whether `read` accepted its input.
inline bool accepts(const std::function<void()>& read) {
    try {
        read();
        return true;
    } catch (const InputError&) {
        return false;
    }
}

/// The HDF5 library is no target here.
inline bool has_hdf5(std::string_view bytes) {
    return bytes.find("\x89HDF") != std::string_view::npos;
}

inline void require_sound(const Capture& capture) {
    require(!capture.barcodes.empty() && capture.cells.size() == capture.barcodes.size(),
            "a barcode for each cell");
    require(!capture.gene_names.empty() && capture.cells.gene_count() == capture.gene_names.size(),
            "a name for each gene");
    require(capture.gene_ids.empty() || capture.gene_ids.size() == capture.gene_names.size(),
            "an id for each gene");
    for (const auto& [name, labels] : capture.columns)
        require(labels.codes.size() == capture.barcodes.size(), "a label for each cell");
    CellScratch scratch;
    for (std::size_t cell = 0; cell < capture.cells.size(); ++cell) {
        const CellView entries = capture.cells.view(cell, scratch);
        for (std::size_t at = 0; at < entries.size(); ++at) {
            require(entries.genes[at] < capture.cells.gene_count() &&
                        (at == 0 || entries.genes[at] > entries.genes[at - 1]),
                    "genes ascend");
            require(std::isfinite(entries.values[at]) && entries.values[at] != 0,
                    "values are finite and not zero");
        }
    }
}

inline void table(const std::filesystem::path& folder, std::string_view bytes) {
    const auto path = save(folder / "table", bytes);
    accepts([&] {
        const TextTable read = read_table(path);
        for (std::size_t row = 0; row < read.rows(); ++row)
            require(read.row(row).size() == read.header.size(), "rows are of one length");
    });
    accepts([&] {
        const std::vector<std::string> barcodes{"AAAC-1", "AAAG-1", "7up"};
        std::vector<std::string> notes;
        require(cell_labels_in(read_table(path, Header::absent), LabelRole::cluster, barcodes, notes)
                        .codes.size() == barcodes.size(),
                "a label for each cell");
    });
    accepts([&] { (void)markers_in(read_table(path, Header::absent), 2); });
    accepts([&] { (void)genes_in(read_table(path, Header::absent)); });
    if (bytes.find('\0') != std::string_view::npos) return;
    const std::string field = tsv_field(bytes);
    const TextTable back =
        read_table(save(path, "barcode\tlabel\n" + field + "\tsinglet\nlast\t" + field + "\n"));
    require(back.rows() == 2 && back.field(0, 0) == bytes && back.field(1, 1) == bytes,
            "a field is read as it was written");
}

inline void dense_text(const std::filesystem::path& folder, std::string_view bytes) {
    if (has_hdf5(bytes)) return;
    const auto path = save(folder / "matrix", bytes);
    accepts([&] { (void)survey_input(path); });
    Capture capture;
    if (!accepts([&] { capture = read_capture(path, {}, Comm()); })) return;
    require_sound(capture);
    if (!is_text_matrix(path)) return;
    std::atomic<std::size_t> genes = 0;
    std::atomic<std::size_t> nonzeros = 0;
    for (std::size_t part = 0; part < 3; ++part) {
        attach_file(path, Option::Type::matrix, {}).matrix().stream(part, 3, [&](const GeneRows& rows) {
            genes += rows.names.size();
            nonzeros += rows.values.nonzeros();
        });
    }
    require(genes == capture.gene_names.size() + capture.others.names.size() &&
                nonzeros == capture.cells.nonzeros() + capture.others.cells.nonzeros(),
            "the parts make up the whole");
}

inline void any_matrix(const std::filesystem::path& path) {
    accepts([&] { require_sound(read_capture(path, {}, Comm())); });
}

/// The bytes are the rows under each of several headers.
inline void long_text(const std::filesystem::path& folder, std::string_view bytes) {
    for (const std::string header : {"gene,cell,count\n", "a,b,c\n", "cell,gene,count,sample\n"})
        any_matrix(save(folder / "long", header + std::string(bytes)));
}

inline void archive(const std::filesystem::path& folder, std::string_view bytes) {
    if (!has_hdf5(bytes)) any_matrix(save(folder / "archive", bytes));
}

/// The matrix, the barcodes and the features follow each other, with `~` between.
inline void matrix_market(const std::filesystem::path& folder, std::string_view bytes) {
    if (has_hdf5(bytes)) return;
    for (const char* name : {"matrix.mtx", "barcodes.tsv", "features.tsv"}) {
        const std::size_t end = std::min(bytes.find('~'), bytes.size());
        save(folder / name, bytes.substr(0, end));
        bytes.remove_prefix(std::min(end + 1, bytes.size()));
    }
    any_matrix(folder / "matrix.mtx");
}

}  // namespace untwin::fuzz
