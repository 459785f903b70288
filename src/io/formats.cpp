#include "io/formats.hpp"

#include "io/folders.hpp"
#include "io/hdf5_formats.hpp"
#include "io/matrix_market.hpp"
#include "io/text_stream.hpp"
#include "untwin/core/text.hpp"

namespace untwin::io {
namespace {

Container container_of(const std::filesystem::path& path) {
    if (std::filesystem::exists(path) && !std::filesystem::is_regular_file(path)) {
        throw InputError(path, "",
                         "is a pipe or device, and a matrix is read more than once; save it to a file");
    }
    TextStream stream(path);
    std::string start(32, ' ');
    stream.read(start.data(), start.size());
    if (start.starts_with("\x89HDF")) {
        if (stream.gzipped()) throw InputError(path, "", "is a gzipped HDF5 file; gunzip it first");
        return Container::hdf5;
    }
    const bool has_banner = lower_case(start).find("%matrixmarket") != std::string::npos;
    return has_banner || is_market_name(path) ? Container::matrix_market : Container::dense_text;
}

Source open_hdf5(const std::filesystem::path& path, const ReadOptions& options) {
    const Node root = Node::open(path);
    if (is_h5ad(root)) return open_h5ad(root, options);
    if (is_loom(root)) return open_loom(root, options);
    if (is_cellranger(root)) return open_cellranger(root, options);
    if (root.has("mod")) root.fail("is a MuData file; save its RNA modality as .h5ad");
    if (root.has("umi")) root.fail("lists molecules, and is no matrix; give filtered_feature_bc_matrix.h5");
    root.fail(
        "is an HDF5 file, but not in the layout of Cell Ranger, anndata or loom; export the counts as one of "
        "those");
}

}  // namespace

Located locate(const std::filesystem::path& path) {
    try {
        auto matrices = std::filesystem::is_directory(path) ? find_matrices(path) : std::vector{path};
        const Container container = container_of(matrices[0]);
        if (container == Container::dense_text && matrices[0] != path) {
            throw InputError(matrices[0], "", "is not an HDF5 file; copy or export it again");
        }
        return {container, std::move(matrices)};
    } catch (const std::filesystem::filesystem_error& error) {
        throw InputError(path, "", "cannot be read (" + error.code().message() + "); check the path");
    }
}

Source open_source(const Located& input, const ReadOptions& options) {
    if (input.container == Container::hdf5) return open_hdf5(input.matrices[0], options);
    if (input.matrices.size() == 1) return open_matrix_market(input.matrices[0], options);
    std::vector<Source> genomes;
    std::vector<std::string> names;
    for (const auto& matrix : input.matrices) {
        names.push_back(matrix.parent_path().filename());
        if (!options.layer.empty() && options.layer != "X" && options.layer != names.back()) continue;
        genomes.push_back(open_matrix_market(matrix, {}));
        genomes.back().capture.matrix = names.back();
    }
    if (genomes.empty()) throw_no_layer(input.matrices[0].parent_path().parent_path(), options.layer, names);
    return join_genomes(std::move(genomes));
}

}  // namespace untwin::io
