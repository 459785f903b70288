#include <algorithm>
#include <array>
#include <fstream>

#include "io/formats/anndata/anndata_write.hpp"
#include "io/formats/cell_feed.hpp"
#include "io/formats/formats.hpp"
#include "io/formats/matrix_writers.hpp"
#include "io/formats/stored_formats.hpp"
#include "io/store/output.hpp"

namespace untwin::io {
namespace {

namespace fs = std::filesystem;

void write_obs(const Writer& file, const Capture& capture, std::vector<Column> columns) {
    for (const auto& [name, labels] : capture.columns) {
        std::string plain = name;
        std::ranges::replace(plain, '/', '_');
        if (plain != "_index" && std::ranges::count(columns, plain, &Column::name) == 0)
            columns.push_back({plain, labels});
    }
    std::vector<std::string> names(columns.size());
    std::ranges::transform(columns, names.begin(), &Column::name);
    const Writer obs = make_data_frame(file, "obs", capture.barcodes, names);
    for (const Column& column : columns) write_column(obs, column);
}

/// With the columns that scanpy gives a Cell Ranger file.
void write_var(const Writer& file, const FeatureLists& lists) {
    const bool has_genomes =
        std::ranges::any_of(lists.genomes, [](const auto& genome) { return !genome.empty(); });
    const std::array<std::string, 3> names{"gene_ids", "feature_types", "genome"};
    const Writer var = make_data_frame(file, "var", lists.names, std::span(names).first(has_genomes ? 3 : 2));
    write_items(var, names[0], list_of(lists.ids));
    write_column(var, {names[1], Labels::from_texts(lists.types)});
    if (has_genomes) write_column(var, {names[2], Labels::from_texts(lists.genomes)});
}

void write_new(const Writer& file, const Capture& capture, const std::vector<Column>& columns,
               const std::string& settings, CellFeed& feed) {
    set_encoding(file, "anndata", "0.1.0");
    const FeatureLists lists(capture);
    write_obs(file, capture, columns);
    write_var(file, lists);

    const Writer matrix = file.make_group("X");
    const std::array shape{narrow<std::int64_t>(capture.barcodes.size()),
                           narrow<std::int64_t>(lists.names.size())};
    set_encoding(matrix, "csr_matrix", "0.1.0");
    matrix.set_attribute("shape", list_of(shape));
    feed.write_matrix(matrix, feed.needs_integers_from(least_large) ? ItemType::int64 : ItemType::float32,
                      feed.nonzeros() > INT32_MAX ? ItemType::int64 : ItemType::int32);

    const Writer obsm = make_dict(file, "obsm");
    if (capture.umap.rows() > 0)
        write_items(obsm, "X_umap",
                    {ItemType::float32, {capture.umap.rows(), 2}, capture.umap.values().data()});
    const Writer uns = make_dict(file, "uns");
    if (!capture.chemistry.empty()) write_items(uns, "chemistry_description", scalar_of(capture.chemistry));
    if (!settings.empty()) write_json(uns, "untwin", settings);
}

[[noreturn]] void throw_changed(const Capture& capture) {
    throw InputError(
        capture.path, "",
        "was changed during the run, and a copy would get the calls of other cells; run again, and "
        "leave the file as it is meanwhile");
}

/// std::filesystem::copy_file would keep a read-only input's permissions, and lose the cause of a failure.
void copy_input(const Capture& capture, const fs::path& to) {
    const Located input = locate(capture.path);
    if (input.container == Container::zarr) {
        return input.naming_members([&] {
            Writer::hdf5(to, [&](const Writer& file) { copy_zarr(open_zarr(input.matrices[0]), file); });
        });
    }
    std::ifstream original(input.matrices[0], std::ios::binary);
    if (original.peek() == EOF) throw_changed(capture);
    std::ofstream copy(to, std::ios::binary);
    copy << original.rdbuf();
    copy.close();
    if (!copy || original.peek() != EOF) throw std::system_error(errno, std::generic_category());
}

/// The input may have been saved again since it was read. Nobody else changes the copy, so that is asked.
bool has_same_cells(const fs::path& copy, const Capture& capture) {
    try {
        const Capture now = open_h5ad(open_hdf5(copy), {capture.matrix}).capture;
        return now.barcodes == capture.barcodes &&
               (!capture.barcodes_repeat || now.columns == capture.columns);
    } catch (const InputError&) {
        return false;
    }
}

/// What the input's column `name` is called in the copy.
std::string kept_name(std::string name, const std::vector<std::string>& taken,
                      const std::vector<Column>& columns) {
    if (std::ranges::count(columns, name, &Column::name) == 0) return name;
    while (std::ranges::count(taken, name) > 0) name += "_before_untwin";
    return name;
}

/// Moves `obs`, with the attributes of a data frame, to a group that can list so many `columns`.
void widen(const Writer& file, const Node& obs, std::size_t columns) {
    const auto names = obs->children();
    const std::string type = obs->attribute_text("encoding-type");
    const std::string version = obs->attribute_text("encoding-version");
    const Writer wide = file.make_group("obs_of_untwin", columns);
    for (const auto& name : names) file.move("obs/" + name, "obs_of_untwin/" + name);
    if (!type.empty()) set_encoding(wide, type, version);
    file.remove("obs");
    file.move("obs_of_untwin", "obs");
}

void add_to_group(const Writer& file, const Node& original, const std::vector<Column>& columns) {
    const auto taken = original->children();
    const std::string index = original->attribute_text("_index");
    auto order = original->attribute_texts("column-order");
    if (const std::size_t width = order.size() + columns.size(); width > Writer::most_attribute_texts)
        widen(file, original, width);
    const Writer obs = file.open_group("obs");
    for (const auto& name : taken) obs.move(name, kept_name(name, taken, columns));
    obs.set_attribute("_index", scalar_of(kept_name(index, taken, columns)));
    for (auto& name : order) name = kept_name(name, taken, columns);
    for (const Column& column : columns) {
        write_column(obs, column);
        order.push_back(column.name);
    }
    obs.set_attribute("column-order", list_of(order));
}

/// anndata 0.6 keeps `obs` as records, and their categories in `uns`. It has no missing booleans.
void add_to_records(const Writer& file, const Node& original, const std::vector<Column>& columns) {
    const Writer uns = file.open_group("uns");
    const auto taken = original->children();
    std::vector<std::string> names;
    for (const auto& name : taken) {
        names.push_back(kept_name(name, taken, columns));
        uns.move(name + "_categories", names.back() + "_categories");
    }
    std::vector<Items> added;
    std::vector<std::vector<std::int8_t>> flags(columns.size());
    for (const Column& column : columns) {
        names.push_back(column.name);
        if (const auto* numbers = std::get_if<std::vector<double>>(&column.values)) {
            added.push_back(list_of(*numbers));
        } else if (const auto* labels = std::get_if<Labels>(&column.values)) {
            added.push_back(list_of(labels->codes));
            uns.write(column.name + "_categories", list_of(labels->names));
        } else {
            for (const auto flag : std::get<std::vector<std::optional<bool>>>(column.values))
                flags[added.size()].push_back(flag.value_or(false) ? 1 : 0);
            added.push_back(list_of(flags[added.size()], ItemType::boolean));
        }
    }
    file.write_records("obs", names, added, original);
}

/// `file` reads as `root`. A column of its own that has the name of one of `columns` is kept under a new one.
void add_results(const Writer& file, const Node& root, const std::vector<Column>& columns,
                 const std::string& settings) {
    const Writer uns = root->has("uns") ? file.open_group("uns") : make_dict(file, "uns");
    const Node obs = root / "obs";
    (obs->is_group() ? add_to_group : add_to_records)(file, obs, columns);
    if (settings.empty()) return;
    uns.remove("untwin");
    write_json(uns, "untwin", settings);
}

void write_copy(const fs::path& path, const Capture& capture, const std::vector<Column>& columns,
                const std::string& settings) {
    copy_input(capture, path);
    if (!has_same_cells(path, capture)) throw_changed(capture);
    try {
        with_name(path, capture.path, [&] {
            Writer::hdf5(path,
                         [&](const Writer& file) { add_results(file, file.read(path), columns, settings); });
        });
    } catch (const StoreRefusal&) {
        throw InputError(
            capture.path, "/obs or /uns",
            "is damaged, and so a copy cannot take the calls; export the file again, or leave out "
            "--write h5ad");
    }
}

}  // namespace
}  // namespace untwin::io

namespace untwin {

void write_h5ad(const std::filesystem::path& path, const Capture& capture, const std::vector<Column>& columns,
                const std::string& settings, const Comm& comm) {
    if (capture.format == "h5ad" || capture.format == "zarr") {
        comm.on_root([&] {
            write_whole(path, [&](const std::filesystem::path& temporary) {
                io::write_copy(temporary, capture, columns, settings);
            });
        });
        return;
    }
    const auto all = indices_of({0, capture.barcodes.size()});
    io::CellFeed feed(capture, all, comm);
    feed.run([&] {
        write_whole(path, [&](const std::filesystem::path& temporary) {
            io::Writer::hdf5(temporary, [&](const io::Writer& file) {
                io::write_new(file, capture, columns, settings, feed);
            });
        });
    });
}

}  // namespace untwin
