#include <cmath>

#include "base/parallel.hpp"
#include "io/fixtures.hpp"
#include "io/survey.hpp"

namespace untwin::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

Storage random_storage(Rng& rng) {
    const std::vector types{H5T_NATIVE_INT16,  H5T_NATIVE_UINT16, H5T_NATIVE_INT32,
                            H5T_NATIVE_UINT32, H5T_NATIVE_INT64,  H5T_NATIVE_UINT64,
                            H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE, H5T_STD_I32BE};
    return {types[rng.below(types.size())],
            rng.below(4) == 0 ? 0 : 3 + rng.below(60),
            rng.below(2) == 0,
            rng.below(3) > 0,
            rng.below(6) == 0,
            rng.below(5) == 0};
}

TEST(Hdf5OnRanks, EveryLayoutTypeAndChunkingGivesTheSameCells) {
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
        SCOPED_TRACE(seed);
        Rng rng(seed, "storage");
        set_thread_count(1 + seed % 2);
        const Example example =
            random_example(seed, 1 + rng.below(40), 1 + rng.below(300), rng.uniform() * 0.5);
        const Scratch scratch;
        const Capture first = example.expect_in(
            example.as_cellranger(scratch / "a.h5", random_storage(rng), random_storage(rng)));
        EXPECT_EQ(first.checksum, read_capture(scratch / "a.h5", {}, Comm()).checksum);
        for (const std::string layout : {"csr", "csc", "dense"}) {
            EXPECT_EQ(example
                          .expect_in(example.as_h5ad(scratch / layout, layout, random_storage(rng),
                                                     random_storage(rng)))
                          .checksum,
                      first.checksum);
        }
        example.expect_in(example.as_loom(scratch / "a.loom", random_storage(rng)));
    }
}

TEST(Hdf5OnRanks, ADenseMatrixOfSeveralBatchesKeepsItsCellsInOrder) {
    const Scratch scratch;
    set_thread_count(3);
    const Example example = random_example(1, 3500, 1000, 0.02);
    for (const Storage& storage : {Storage{H5T_NATIVE_FLOAT, 64, false, true}, Storage{H5T_NATIVE_UINT16}}) {
        example.expect_in(example.as_loom(scratch / "a.loom", storage));
        example.expect_in(example.as_h5ad(scratch / "a.h5ad", "dense", storage));
    }
}

TEST(Hdf5, ASparseMatrixOfSeveralStretchesIsTheSameOnAnyThreads) {
    const Scratch scratch;
    const Example example = random_example(1, 2000, 2500, 0.7);
    const Storage storage{H5T_NATIVE_INT32, 7001, true, false};
    for (const std::string& path : {example.as_cellranger(scratch / "a.h5", storage, storage),
                                    example.as_h5ad(scratch / "a.h5ad", "csc")}) {
        set_thread_count(1);
        const Capture alone = example.expect_in(path);
        set_thread_count(3);
        EXPECT_EQ(example.expect_in(path).checksum, alone.checksum);
    }
}

TEST(Hdf5, EveryInstructionSetReadsADenseMatrix) {
    const Scratch scratch;
    const Example example = random_example(2, 75, 45, 0.3);
    const std::string path = example.as_loom(scratch / "a.loom");
    for_each_instruction_set([&] { example.expect_in(path); });
}

TEST(Hdf5OnRanks, LargeCountsSurviveShuffling) {
    const Scratch scratch;
    for (const float largest : {0x1p16F, 0x1p24F, 0x1p40F}) {
        const Example example(table_of({{1, largest}, {0, 300}, {2, 0}}));
        const std::string path = example.as_cellranger(scratch / "a.h5", {H5T_NATIVE_INT64, 3, true, true});
        for_each_instruction_set([&] { example.expect_in(path); });
    }
}

TEST(Hdf5OnRanks, EntriesAreSortedSummedAndRidOfZeros) {
    const Scratch scratch;
    Table<float> counts(3, 5000);
    counts(0, 1) = 2;
    counts(0, 4000) = 4;
    counts(2, 0) = 7;
    for (std::size_t gene = 1; gene < 6; ++gene) counts(2, gene) = 1;
    const Example example(counts);
    const std::string path = example.as_cellranger(scratch / "a.h5");
    Hdf5(path).numbers("matrix/indices", {4000, 1, 4000, 2, 5, 0, 3, 1, 2, 4});
    Hdf5(path).numbers("matrix/data", {1, 2, 3, 0, 1, 7, 1, 1, 1, 1});
    Hdf5(path).numbers("matrix/indptr", {0, 3, 4, 10});
    example.expect_in(path);
}

TEST(Hdf5OnRanks, ChunksNeverWrittenAreZeros) {
    const Scratch scratch;
    const Example example(Table<float>(9, 7));
    const std::string path = example.as_loom(scratch / "a.loom");
    Hdf5(path).numbers("matrix", {}, {H5T_NATIVE_FLOAT, 4, false, true}, {7, 9});
    example.expect_in(path);
}

TEST(Hdf5OnRanks, ChunksAtTheEdgeMayBeUnfiltered) {
    const Scratch scratch;
    const Example example = random_example(8, 21, 33);
    for (const Storage& storage : {Storage{H5T_NATIVE_INT32, 16, true, false, false, true},
                                   Storage{H5T_NATIVE_INT32, 16, true, true, false, true}}) {
        example.expect_in(example.as_cellranger(scratch / "a.h5", storage, storage));
        example.expect_in(example.as_loom(scratch / "a.loom", storage));
    }
}

TEST(Hdf5OnRanks, AUserBlockOrShortAddressesChangeNothing) {
    const Example example = random_example(9);
    for (const auto& [user_block, address_bytes] : {std::pair{512, 8}, {4096, 8}, {0, 4}, {1024, 4}}) {
        const Scratch scratch;
        const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
        H5Pset_userblock(creation, user_block);
        H5Pset_sizes(creation, address_bytes, address_bytes);
        H5Fclose(H5Fcreate((scratch / "a.h5ad").c_str(), H5F_ACC_EXCL, creation, H5P_DEFAULT));
        H5Pclose(creation);
        example.expect_in(example.as_h5ad(scratch / "a.h5ad", "csr", {H5T_NATIVE_FLOAT, 20, true, true}));
    }
}

TEST(Hdf5OnRanks, OneGenomeOrTypeServesAllFeatures) {
    const Scratch scratch;
    const Example example = random_example(10);
    const std::string path = example.as_cellranger(scratch / "a.h5");
    Hdf5(path).texts("matrix/features/genome", {"GRCh38"});
    Hdf5(path).texts("matrix/features/feature_type", {"Gene Expression"});
    EXPECT_EQ(example.expect_in(path).genomes, Texts(12, "GRCh38"));
}

TEST(Hdf5OnRanks, GenomesWithTheirOwnCellsAreJoined) {
    const Scratch scratch;
    Example both(table_of({{1, 0, 0}, {2, 3, 6}, {4, 0, 0}, {0, 0, 5}}));
    Example human(table_of({{1, 0}, {2, 3}, {4, 0}}));
    Example mouse(table_of({{5}, {6}}));
    mouse.barcodes = {both.barcodes[3], both.barcodes[1]};
    mouse.genes = {"gene2"};
    human.write_genome(Hdf5(scratch / "a.h5"), "hg19");
    mouse.write_genome(Hdf5(scratch / "a.h5"), "mm10");
    EXPECT_THAT(both.expect_in(scratch / "a.h5").genomes, ElementsAre("hg19", "hg19", "mm10"));
    mouse.expect_in(scratch / "a.h5", "mm10");
    EXPECT_THAT(refusal_of(scratch / "a.h5", "rn6"), HasSubstr("'hg19', 'mm10'"));

    human.as_market(scratch, "filtered_gene_bc_matrices/hg19/");
    mouse.as_market(scratch, "filtered_gene_bc_matrices/mm10/");
    both.expect_in(scratch / "filtered_gene_bc_matrices");
}

TEST(Hdf5OnRanks, CellBendersLatentsAreNoGenomes) {
    const Scratch scratch;
    const Example example = random_example(1);
    example.write_genome(Hdf5(scratch / "a.h5"), "matrix_v2");
    Hdf5(scratch / "a.h5").numbers("droplet_latents/cell_probability", {1, 0});
    Hdf5(scratch / "a.h5").texts("metadata/barcodes", {"A"});
    EXPECT_EQ(example.expect_in(scratch / "a.h5").format, "cellbender");
}

TEST(Hdf5OnRanks, OnlyGeneExpressionIsUsed) {
    const Scratch scratch;
    const std::string path = Example(table_of({{1, 90, 2}, {0, 80, 3}})).as_cellranger(scratch / "a.h5");
    Hdf5(path).texts("matrix/features/feature_type",
                     {"Gene Expression", "Antibody Capture", "Gene Expression"});
    Example genes(table_of({{1, 2}, {0, 3}}));
    genes.genes = {"gene0", "gene2"};
    EXPECT_THAT(genes.expect_in(path).others.names, ElementsAre("gene1"));
    Hdf5(path).texts("matrix/features/feature_type", {"protein_coding", "", "lncRNA"});
    EXPECT_EQ(read_capture(path, {}, world()).gene_names.size(), 3U);
    Hdf5(path).texts("matrix/features/feature_type", Texts(3, "Peaks"));
    EXPECT_THAT(refusal_of(path), HasSubstr("no Gene Expression"));
}

Table<float> logarithms_of(Table<float> counts) {
    for (float& value : counts.values()) value = std::log1p(value);
    return counts;
}

TEST(H5adOnRanks, CountsAreFoundByTheirValues) {
    const Scratch scratch;
    const Example example = random_example(2);
    const Example logs(logarithms_of(example.counts));
    const std::string path = logs.as_h5ad(scratch / "a.h5ad");
    Hdf5(path).layer("layers/counts", logs.counts);
    Hdf5(path).layer("layers/unspliced", example.counts);
    EXPECT_EQ(logs.expect_in(path).kind, ValueKind::normalised);

    Hdf5(path).layer("layers/mine", example.counts, "csc");
    EXPECT_EQ(example.expect_in(path).matrix, "layers/mine");
    logs.expect_in(path, "X");
    logs.expect_in(path, "counts");
    EXPECT_THAT(refusal_of(path, "nope"), AllOf(HasSubstr("'nope'"), HasSubstr("'layers/mine'")));

    const Example all_genes = random_example(3, 20, 30);
    Hdf5(path).layer("layers/counts", example.counts);
    Hdf5(path).layer("raw/X", all_genes.counts);
    Hdf5(path).frame("raw/var", all_genes.genes);
    EXPECT_EQ(all_genes.expect_in(path).matrix, "raw/X");
}

TEST(H5ad, ColumnsSymbolsAndUmapAreRead) {
    const Scratch scratch;
    Example example(table_of({{1, 0}, {2, 3}, {4, 0}}));
    example.genes = {"ENSG00000075624", "ENSG00000111640"};
    const std::string path = example.as_h5ad(scratch / "a.h5ad");
    {
        const Hdf5 file(path);
        file.texts("var/feature_name", {"ACTB", "GAPDH"});
        file.texts("obs/leiden/categories", {"10", "2", "unused"});
        file.numbers("obs/leiden/codes", {0, -1, 1});
        file.numbers("obs/batch/values", {7, 7, 8});
        file.numbers("obs/batch/mask", {1, 0, 0});
        file.numbers("obs/percent_mt", {0.5, 1, 2}, {H5T_NATIVE_FLOAT});
        file.dense("obsm/X_umap", table_of({{1, 2, 9}, {3, 4, 9}, {5, 6, 9}}), {H5T_NATIVE_DOUBLE, 2});
    }
    const Capture capture = read_capture(path, {}, Comm());
    EXPECT_THAT(capture.gene_names, ElementsAre("ACTB", "GAPDH"));
    EXPECT_EQ(capture.gene_ids, example.genes);
    EXPECT_EQ(capture.columns, (std::map<std::string, Labels>{{"batch", {{"7", "8"}, {-1, 0, 1}}},
                                                              {"leiden", {{"2", "10"}, {1, -1, 0}}}}));
    EXPECT_EQ(capture.umap, table_of({{1, 2}, {3, 4}, {5, 6}}));
    Hdf5(path).numbers("obs/leiden/codes", {0, 3, 1});
    EXPECT_THAT(refusal_of(path), HasSubstr("/obs/leiden/codes: the code 3 is out of range"));
}

TEST(Loom, OldFilesSpellLettersAsReferences) {
    const Scratch scratch;
    Example example(table_of({{1}}));
    example.barcodes = {"caf&#233; &#8364;&#"};
    EXPECT_THAT(read_capture(example.as_loom(scratch / "a.loom"), {}, Comm()).barcodes,
                ElementsAre("café €&#"));
}

TEST(Loom, CellsAndGenesWithoutNamesAreNumbered) {
    const Scratch scratch;
    Example example(table_of({{1, 0}, {2, 3}}));
    const std::string path = example.as_loom(scratch / "a.loom");
    H5Lmove(Hdf5(path).id(), "col_attrs/CellID", H5L_SAME_LOC, "col_attrs/odd", H5P_DEFAULT, H5P_DEFAULT);
    example.expect_in(path);
    for (const char* name : {"col_attrs/odd", "row_attrs/Gene"})
        H5Ldelete(Hdf5(path).id(), name, H5P_DEFAULT);
    example.barcodes = example.genes = {"0", "1"};
    example.expect_in(path);
}

TEST(Survey, GivesTheSizeOfEachFormat) {
    const Scratch scratch;
    const Example example = random_example(4, 300, 500, 0.2);
    const auto nonzeros = static_cast<double>(to_sparse(example.counts).nonzeros());
    for (const auto& path : {example.as_cellranger(scratch / "a.h5"),
                             example.as_h5ad(scratch / "a.h5ad", "csc"), example.as_loom(scratch / "a.loom"),
                             example.as_market(scratch, "m/", true), scratch.write("a.tsv", example.text()),
                             scratch.write("a.csv.gz", gzipped(example.text(true, ",")))}) {
        SCOPED_TRACE(path);
        const InputSurvey survey = survey_input(path);
        EXPECT_EQ(survey.capture.barcodes.size(), 300U);
        EXPECT_EQ(survey.capture.gene_names.size(), 500U);
        EXPECT_EQ(static_cast<double>(survey.values.nonzeros), nonzeros);
    }
    EXPECT_THAT(input_files(scratch / "m"),
                ElementsAre(scratch / "m/matrix.mtx.gz", scratch / "m/barcodes.tsv.gz",
                            scratch / "m/features.tsv.gz"));
}

/// The refusal of a small Cell Ranger file once `spoil` has changed it. The last cell has the last two
/// values.
std::string refusal_after(const std::function<void(const Hdf5&)>& spoil) {
    const Scratch scratch;
    const std::string path = Example(table_of({{1, 0}, {0, 2}, {3, 4}})).as_cellranger(scratch / "bad.h5");
    spoil(Hdf5(path));
    std::string message = refusal_of(path);
    EXPECT_THAT(message, HasSubstr("bad.h5"));
    return message;
}

std::string refusal_with(const std::string& name, const std::vector<double>& values,
                         hid_t type = H5T_NATIVE_INT64) {
    return refusal_after([&](const Hdf5& file) {
        file.numbers("matrix/" + name, values, {type, 3, true, true});
    });
}

TEST(BadHdf5OnRanks, BadNumbersAreRefusedOnAllRanks) {
    for (const double index : {2.0, -1.0, 0x1p32})
        EXPECT_THAT(refusal_with("indices", {0, 1, 0, index}), HasSubstr("out of range for 2 genes"));
    EXPECT_THAT(refusal_with("indices", {0, 1, 0, 0.5}, H5T_NATIVE_FLOAT), HasSubstr("out of range"));
    EXPECT_THAT(refusal_with("indptr", {0, 2, 1, 4}), HasSubstr("/matrix/indptr: the offsets run backwards"));
    EXPECT_THAT(refusal_with("indptr", {0, 1, 2, 5}), HasSubstr("holds 4 values"));
    EXPECT_THAT(refusal_with("indptr", {0, 1, 4}), HasSubstr("/matrix/indptr: has 3 entries"));
    EXPECT_THAT(refusal_with("indices", {0, 1, 0}), HasSubstr("/matrix/indices: has 3 entries"));
    EXPECT_THAT(refusal_with("data", {1, 2, 3, -4}), HasSubstr("a count is negative"));
    for (const double value : {double{NAN}, 1e300})
        EXPECT_THAT(refusal_with("data", {1, 2, 3, value}, H5T_NATIVE_DOUBLE), HasSubstr("not finite"));
    EXPECT_THAT(refusal_with("data", {1, 2, 3, 1e19}, H5T_NATIVE_DOUBLE),
                HasSubstr("past the limit of 1e+15"));
    EXPECT_THAT(refusal_with("shape", {2, 1e12}), HasSubstr("past the limit"));
    EXPECT_THAT(refusal_with("shape", {2, 0}), HasSubstr("is empty"));
}

TEST(BadHdf5OnRanks, BadListsAreRefused) {
    const auto with_barcodes = [](const Texts& names) {
        return refusal_after([&](const Hdf5& file) { file.texts("matrix/barcodes", names); });
    };
    EXPECT_THAT(with_barcodes({"a", "b"}), HasSubstr("has 2 entries, but the matrix has 3 cells"));
    EXPECT_THAT(with_barcodes({"a", "b", "a"}), HasSubstr("cells 1 and 3: the barcode 'a' is a duplicate"));
    EXPECT_THAT(with_barcodes({"a", "", "b"}), HasSubstr("cell 2: has no barcode"));
    EXPECT_THAT(refusal_after([](const Hdf5& file) {
                    file.texts("matrix/data", {"1", "2", "3", "4"});
                }),
                HasSubstr("does not hold numbers"));
    EXPECT_THAT(refusal_after([](const Hdf5& file) { H5Ldelete(file.id(), "matrix/data", H5P_DEFAULT); }),
                HasSubstr("/matrix/data: is missing"));
    EXPECT_THAT(refusal_after([](const Hdf5& file) { H5Ldelete(file.id(), "matrix", H5P_DEFAULT); }),
                HasSubstr("not in the layout"));
}

TEST(BadHdf5OnRanks, ACellIndexOutOfRangeIsRefused) {
    const Scratch scratch;
    const std::string path = Example(table_of({{1, 0}, {0, 2}})).as_h5ad(scratch / "a.h5ad", "csc");
    Hdf5(path).numbers("X/indices", {0, 2});
    EXPECT_THAT(refusal_of(path), HasSubstr("/X/indices: an index is out of range for 2 cells"));
}

TEST(BadHdf5, AClaimOfMoreThanTheFileHoldsIsRefused) {
    const auto claim = [](const Hdf5& file) {
        file.numbers("matrix/data", {}, {H5T_NATIVE_INT32, 1000, false, true}, {40'000'000'000});
    };
    EXPECT_THAT(refusal_after(claim), HasSubstr("claims 40000000000 entries"));
}

/// Writes a one into the first place of an array.
void write_first_item(const Hdf5& file, const char* name, int rank) {
    const std::array<hsize_t, 2> corner{};
    const int one = 1;
    const hid_t array = H5Dopen2(file.id(), name, H5P_DEFAULT);
    const hid_t place = H5Dget_space(array);
    const hid_t item = H5Screate(H5S_SCALAR);
    ASSERT_EQ(H5Sget_simple_extent_ndims(place), rank);
    H5Sselect_elements(place, H5S_SELECT_SET, 1, corner.data());
    H5Dwrite(array, H5T_NATIVE_INT, item, place, H5P_DEFAULT, &one);
    for (const hid_t id : {item, place, array}) H5Idec_ref(id);
}

TEST(BadHdf5OnRanks, ListsThatWereNeverWrittenToTheirEndAreIncomplete) {
    for (const std::string name : {"matrix/data", "matrix/indices", "matrix/indptr"}) {
        for (const hsize_t chunk : {0, 2}) {
            const auto stop_early = [&](const Hdf5& file) {
                file.numbers(name, {}, {H5T_NATIVE_INT32, chunk, false, true}, {4});
                if (chunk > 0) write_first_item(file, name.c_str(), 1);
            };
            EXPECT_THAT(
                refusal_after(stop_early),
                HasSubstr(name + (chunk > 0 ? ": is incomplete: only 50%" : ": is incomplete: only 0%")));
        }
    }
}

TEST(BadHdf5, AHugeDenseMatrixThatIsAlmostUnwrittenIsNotGoneThrough) {
    const Scratch scratch;
    const std::string path = random_example(11).as_loom(scratch / "a.loom");
    for (const hsize_t chunk : {0, 64}) {
        Hdf5(path).numbers("matrix", {}, {H5T_NATIVE_FLOAT, chunk, false, true}, {200'000, 900'000});
        if (chunk > 0) write_first_item(Hdf5(path), "matrix", 2);
        EXPECT_THAT(refusal_of(path), HasSubstr("/matrix: is incomplete"));
    }
}

TEST(BadHdf5, AFormatOfALaterLibraryIsNamed) {
    const Scratch scratch;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST);
    H5Fclose(H5Fcreate((scratch / "a.h5").c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access));
    H5Pclose(access);
    const Example example = random_example(12);
    example.expect_in(example.as_cellranger(scratch / "a.h5"));
    std::string bytes = read_file(scratch / "a.h5");
    bytes[8] = 9;  // The version of the superblock.
    EXPECT_THAT(refusal_of(scratch.write("later.h5", bytes)),
                AllOf(HasSubstr("newer format"), HasSubstr("libver")));
}

TEST(BadHdf5, AnUnknownFilterIsNamed) {
    const auto compress = [](const Hdf5& file) {
        const hsize_t length = 4;
        const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
        const hid_t space = H5Screate_simple(1, &length, nullptr);
        H5Pset_chunk(creation, 1, &length);
        H5Pset_filter(creation, 305, H5Z_FLAG_OPTIONAL, 0, nullptr);
        H5Ldelete(file.id(), "matrix/data", H5P_DEFAULT);
        H5Dclose(H5Dcreate2(file.id(), "matrix/data", H5T_NATIVE_INT32, space, H5P_DEFAULT, creation,
                            H5P_DEFAULT));
        H5Sclose(space);
        H5Pclose(creation);
    };
    EXPECT_THAT(refusal_after(compress), HasSubstr("filter 305 (LZO)"));
}

TEST(BadHdf5OnRanks, TruncatedAndCorruptFilesAreRefused) {
    const Scratch scratch;
    const std::string bytes = read_file(
        random_example(5, 100, 100).as_cellranger(scratch / "a.h5", {H5T_NATIVE_INT32, 9000, false, true}));
    EXPECT_THAT(refusal_of(scratch.write("cut.h5", bytes.substr(0, bytes.size() / 2))),
                HasSubstr("truncated or corrupt"));
    std::string spoiled = bytes;
    spoiled.replace(bytes.find("\x78\x01") + 500, 8, "spoiled!");
    EXPECT_THAT(refusal_of(scratch.write("spoiled.h5", spoiled)),
                HasSubstr("/matrix/data: the HDF5 data is truncated or corrupt"));
    spoiled = bytes;
    spoiled.replace(bytes.find("GCOL") + 24, 8, "too long");  // The size of the first barcode.
    EXPECT_THAT(refusal_of(scratch.write("heap.h5", spoiled)),
                HasSubstr("/matrix/barcodes: the HDF5 data is truncated or corrupt"));
    EXPECT_THAT(refusal_of(scratch / "absent.h5"), HasSubstr("No such file"));
}

}  // namespace
}  // namespace untwin::test
