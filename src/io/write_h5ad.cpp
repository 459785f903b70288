#include <algorithm>
#include <array>
#include <fstream>

#include "io/anndata_write.hpp"
#include "io/cell_feed.hpp"
#include "io/formats.hpp"
#include "untwin/io/output.hpp"

namespace untwin {
namespace {

namespace fs = std::filesystem;

void write_obs(hid_t file, const Capture& capture, std::vector<CellColumn> columns) {
    for (const auto& [name, labels] : capture.columns) {
        std::string plain = name;
        std::ranges::replace(plain, '/', '_');
        if (plain != "_index" && std::ranges::count(columns, plain, &CellColumn::name) == 0)
            columns.push_back({plain, labels});
    }
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &CellColumn::name);
    const io::Handle obs = io::make_data_frame(file, "obs", capture.barcodes, names);
    for (const CellColumn& column : columns) io::write_column(obs, column);
}

/// With the columns that scanpy gives a Cell Ranger file.
void write_var(hid_t file, const io::FeatureLists& lists) {
    const bool has_genomes =
        std::ranges::any_of(lists.genomes, [](const auto& genome) { return !genome.empty(); });
    const std::array<std::string, 3> names{"gene_ids", "feature_types", "genome"};
    const io::Handle var =
        io::make_data_frame(file, "var", lists.names, std::span(names).first(has_genomes ? 3 : 2));
    io::write_string_array(var, names[0], lists.ids);
    io::write_column(var, {names[1], Labels::from_texts(lists.types)});
    if (has_genomes) io::write_column(var, {names[2], Labels::from_texts(lists.genomes)});
}

void write_new(hid_t file, const Capture& capture, const std::vector<CellColumn>& columns,
               const std::string& settings, io::CellFeed& feed) {
    io::set_encoding(file, "anndata", "0.1.0");
    const io::FeatureLists lists(capture);
    write_obs(file, capture, columns);
    write_var(file, lists);

    const io::Handle matrix = io::make_group(file, "X");
    const std::array shape{narrow<std::int64_t>(capture.barcodes.size()),
                           narrow<std::int64_t>(lists.names.size())};
    io::set_encoding(matrix, "csr_matrix", "0.1.0");
    io::set_attribute(matrix, "shape", H5T_NATIVE_INT64, {shape.size()}, shape.data());
    feed.write_matrix<float, std::int32_t>(matrix);

    const io::Handle obsm = io::make_dict(file, "obsm");
    if (capture.umap.rows() > 0) {
        io::set_encoding(io::write_array(obsm, "X_umap", H5T_NATIVE_FLOAT, {capture.umap.rows(), 2},
                                         capture.umap.values().data()),
                         "array", "0.2.0");
    }
    const io::Handle uns = io::make_dict(file, "uns");
    if (!capture.chemistry.empty())
        io::set_encoding(io::write_scalar_text(uns, "chemistry_description", capture.chemistry), "string",
                         "0.2.0");
    if (!settings.empty()) io::write_json(uns, "untwin", settings);
}

/// std::filesystem::copy_file would keep a read-only input's permissions, and lose the cause of a failure.
void copy_bytes(const fs::path& from, const fs::path& to) {
    std::ofstream copy(to, std::ios::binary);
    copy << std::ifstream(from, std::ios::binary).rdbuf();
    copy.close();
    if (!copy || fs::file_size(to) != fs::file_size(from))
        throw std::system_error(errno, std::generic_category());
}

void write_copy(const fs::path& path, const fs::path& input, const std::vector<CellColumn>& columns,
                const std::string& settings) {
    copy_bytes(input, path);
    const io::Node original = io::Node::open(input);
    io::write_hdf5(path, [&](hid_t file) {
        const io::Handle uns = original.has("uns")
                                   ? io::Handle(io::written(H5Gopen2(file, "uns", H5P_DEFAULT)))
                                   : io::make_dict(file, "uns");
        io::add_obs_columns(file, original, columns);
        if (settings.empty()) return;
        if (original.has("uns/untwin")) io::written(H5Ldelete(uns, "untwin", H5P_DEFAULT));
        io::write_json(uns, "untwin", settings);
    });
}

}  // namespace

void write_h5ad(const fs::path& path, const Capture& capture, const std::vector<CellColumn>& columns,
                const std::string& settings, const Comm& comm) {
    if (capture.format == "h5ad") {
        comm.on_root([&] {
            const fs::path input = io::locate(capture.path).matrices[0];
            write_whole(path,
                        [&](const fs::path& temporary) { write_copy(temporary, input, columns, settings); });
        });
        return;
    }
    const auto all = indices_of({0, capture.barcodes.size()});
    io::CellFeed feed(capture, all, comm);
    feed.run([&] {
        write_whole(path, [&](const fs::path& temporary) {
            io::write_hdf5(temporary, [&](hid_t file) { write_new(file, capture, columns, settings, feed); });
        });
    });
}

}  // namespace untwin
