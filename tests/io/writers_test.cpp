#include <sys/resource.h>

#include <csignal>

#include "io/fixtures.hpp"
#include "io/formats/matrix_writers.hpp"
#include "io/store/output.hpp"

namespace untwin::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The root's path, for a file that all ranks read.
std::string on_all_ranks(std::string path) {
    world().broadcast(path);
    return path;
}

/// A list as the HDF5 library itself reads it.
std::vector<double> numbers_in(const std::string& path, const std::string& name) {
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, name.c_str(), H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset);
    std::vector<double> values(std::max<hssize_t>(H5Sget_simple_extent_npoints(space), 0));
    EXPECT_GE(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0) << name;
    for (const hid_t id : {space, dataset, file}) H5Idec_ref(id);
    return values;
}

TEST(WritersOnRanks, KeptCellsOfAllRanksReachTheFile) {
    const Scratch scratch;
    const Example example = random_example(1, 1500, 1100, 0.9);  // Several chunks and batches.
    const Capture capture = read_capture(example.as_cellranger(scratch / "in.h5"), {}, world());
    const auto kept = Rng(1, "kept").sample(1500, 1300);
    write_cellranger_h5(scratch / "out.h5", capture, kept, world());
    if (!world().is_root()) return;
    const SparseCells expected = select_cells(to_sparse(example.counts), kept);
    EXPECT_TRUE(std::ranges::equal(numbers_in(scratch / "out.h5", "matrix/data"), expected.values));
    EXPECT_TRUE(std::ranges::equal(numbers_in(scratch / "out.h5", "matrix/indices"), expected.genes));
    EXPECT_TRUE(std::ranges::equal(numbers_in(scratch / "out.h5", "matrix/indptr"), expected.offsets));
    EXPECT_EQ(read_capture(scratch / "out.h5", {}, Comm()).barcodes.back(), example.barcodes[kept.back()]);
}

TEST(WritersOnRanks, FractionsAndOtherFeaturesAreHandedOn) {
    const Scratch scratch;
    const std::string input =
        Example(table_of({{90, 1.5, 2}, {80, 0, 3}})).as_cellranger(scratch / "in.h5", {H5T_NATIVE_FLOAT});
    Hdf5(input).texts("matrix/features/feature_type",
                      {"Antibody Capture", "Gene Expression", "Gene Expression"});
    Hdf5(input).attribute("/", "chemistry_description", "Single Cell 3' v3");
    const Capture capture = read_capture(input, {}, world());
    write_cellranger_h5(scratch / "out.h5", capture, std::vector<CellId>{0, 1}, world());
    write_h5ad(scratch / "out.h5ad", capture, {}, "", world());
    for (const char* name : {"out.h5", "out.h5ad"}) {
        const Capture back = read_capture(on_all_ranks(scratch / name), {}, world());
        EXPECT_EQ(back.cells, capture.cells);
        EXPECT_EQ(back.others.cells, capture.others.cells);
        EXPECT_THAT(back.others.types, ElementsAre("Antibody Capture"));
        EXPECT_EQ(back.chemistry, "Single Cell 3' v3");
    }
}

TEST(WritersOnRanks, CountsThatAFloatWouldRoundStayExact) {
    const Scratch scratch;
    // A value of the example stands for each count, and the antibody comes last in the files written.
    Example example(table_of({{91, 1, 92}, {0, 93, 0}, {2, 0, 94}, {0, 95, 3}}));
    example.genes[0] = "CD4|pAbO";
    for (const double base : {0x1p24, 0x1p31 - 6, 0x1p40}) {
        const auto exact = [&](double value) { return value > 90 ? base + value - 90 : value; };
        const auto spelled = [&](std::string text) {
            for (int value = 95; value > 90; --value)
                text.replace(text.find(fmt::format("{}", value)), 2, fmt::format("<{}>", value - 90));
            for (int value = 95; value > 90; --value)
                text.replace(text.find(fmt::format("<{}>", value - 90)), 3,
                             fmt::format("{:.0f}", exact(value)));
            return text;
        };
        std::vector<double> all(example.counts.values().size());
        std::ranges::transform(example.counts.values(), all.begin(), exact);
        Hdf5(example.as_h5ad(scratch / "a.h5ad", "dense")).numbers("X", all, {H5T_NATIVE_DOUBLE, 2}, {4, 3});
        std::erase(all, 0.0);
        Hdf5(example.as_cellranger(scratch / "a.h5"))
            .numbers("matrix/data", all, {H5T_NATIVE_INT64, 3, true, true});
        example.as_market(scratch, "");
        for (const auto& input :
             {scratch / "a.h5", scratch / "a.h5ad", scratch.write("matrix.mtx", spelled(example.market())),
              scratch.write("a.tsv", spelled(example.text())),
              scratch.write("a.csv", spelled("gene,cell,count\n" + example.long_rows("{},{},{}\n")))}) {
            SCOPED_TRACE(input);
            const Capture capture = read_capture(input, {}, world());
            write_cellranger_h5(scratch / "out.h5", capture, std::vector<CellId>{0, 2, 3}, world());
            write_h5ad(scratch / "out.h5ad", capture, {}, "", world());
            if (!world().is_root()) continue;
            EXPECT_THAT(numbers_in(scratch / "out.h5", "matrix/data"),
                        ElementsAre(1, base + 2, base + 1, base + 4, 2, base + 5, 3));
            if (capture.format != "h5ad") {
                EXPECT_EQ(numbers_in(scratch / "out.h5ad", "X/data").at(3), base + 3);
            }
        }
    }
}

TEST(Writers, CellRangersLayoutGetsOnlyAscii) {
    const Scratch scratch;
    Example example(table_of({{1}, {2}}));
    example.barcodes = {"Müller_AAAC", "5%20_AAAG"};
    example.genes = {"α-Tub"};
    write_cellranger_h5(scratch / "out.h5", read_capture(example.as_h5ad(scratch / "in.h5ad"), {}, Comm()),
                        std::vector<CellId>{0, 1}, Comm());
    EXPECT_THAT(read_file(scratch / "out.h5"),
                testing::AllOf(HasSubstr("M%C3%BCller_AAAC"), HasSubstr("%CE%B1-Tub")));
    example.expect_in(scratch / "out.h5");
}

std::vector<Column> columns_for(std::size_t cells) {
    std::vector<std::optional<bool>> calls(cells, false);
    calls[0] = true;
    calls[1] = std::nullopt;
    Labels clusters{{"a", "b"}, std::vector<std::int32_t>(cells, 1)};
    clusters.codes[0] = 0;
    return {{"doublet_score", std::vector(cells, 0.25)}, {"predicted_doublet", calls}, {"cluster", clusters}};
}

TEST(WriteH5ad, ANewFileHasTheColumnsAndSettings) {
    const Scratch scratch;
    const Example example = random_example(2, 3);
    const std::string path = scratch / "out.h5ad";
    write_h5ad(path, read_capture(example.as_loom(scratch / "in.loom"), {}, Comm()), columns_for(3),
               R"({"seed": 7, "rho": null, "a": {"b": [0.5, 2]}})", Comm());
    EXPECT_EQ(example.expect_in(path).columns.at("cluster"), (Labels{{"a", "b"}, {0, 1, 1}}));
    EXPECT_THAT(numbers_in(path, "obs/doublet_score"), ElementsAre(0.25, 0.25, 0.25));
    EXPECT_THAT(numbers_in(path, "obs/predicted_doublet/values"), ElementsAre(1, 0, 0));
    EXPECT_THAT(numbers_in(path, "obs/predicted_doublet/mask"), ElementsAre(0, 1, 0));
    EXPECT_THAT(numbers_in(path, "uns/untwin/seed"), ElementsAre(7));
    EXPECT_THAT(numbers_in(path, "uns/untwin/a/b"), ElementsAre(0.5, 2));
}

TEST(WriteH5ad, ACopyOfEachVersionKeepsWhatItHeld) {
    REQUIRE_SHARED();
    for (const std::string name : {"bpcells_mini_mat.anndata-v0.6.22", "anndata_v0.7.0", "anndataR_example",
                                   "local_v0.13.4_lzf_uint16idx_raw"}) {
        SCOPED_TRACE(name);
        const Scratch scratch;
        const Capture input = read_capture(shared("formats/h5ad/" + name + ".h5ad"), {}, Comm());
        write_h5ad(scratch / "once.h5ad", input, columns_for(input.barcodes.size()), R"({"seed": 1})",
                   Comm());
        const Capture once = read_capture(scratch / "once.h5ad", {}, Comm());
        write_h5ad(scratch / "twice.h5ad", once,
                   {{"cluster", Labels{{"c"}, std::vector<std::int32_t>(input.barcodes.size())}}},
                   R"({"seed": 2})", Comm());
        const Capture twice = read_capture(scratch / "twice.h5ad", {}, Comm());

        EXPECT_EQ(twice.checksum, input.checksum);
        EXPECT_EQ(twice.columns.at("predicted_doublet").of(0), "TRUE");
        EXPECT_THAT(twice.columns.at("cluster").names, ElementsAre("c"));
        for (const auto& [column, labels] : input.columns)
            EXPECT_EQ(twice.columns.at(column == "cluster" ? "cluster_before_untwin" : column), labels);
        EXPECT_EQ(twice.columns.size(), once.columns.size() + 1);
        EXPECT_THAT(numbers_in(scratch / "twice.h5ad", "uns/untwin/seed"), ElementsAre(2));
    }
}

TEST(WriteH5adOnRanks, AnInputThatWasSavedAgainWithOtherCellsIsRefused) {
    const Scratch scratch;
    Example example = random_example(4, 5);
    const std::string input = example.as_h5ad(scratch / "in.h5ad");
    const Capture capture = read_capture(input, {}, world());
    const auto write = [&] { write_h5ad(scratch / "out.h5ad", capture, columns_for(5), "", world()); };
    std::ranges::reverse(example.barcodes);
    const std::string reordered = read_file(example.as_h5ad(input));
    for (const std::size_t saved : {reordered.size(), reordered.size() / 2}) {
        scratch.write("in.h5ad", reordered.substr(0, saved));
        EXPECT_THAT(input_error_of(write), HasSubstr("in.h5ad: was changed during the run"));
        EXPECT_FALSE(std::filesystem::exists(scratch / "out.h5ad"));
    }
}

TEST(WriteH5ad, AnObsOfThousandsOfColumnsTakesMore) {
    const Scratch scratch;
    const Example example = random_example(5, 3);
    std::vector<Column> many;
    many.reserve(4200);
    for (int column = 0; column < 4200; ++column)
        many.push_back({fmt::format("c{}", column), std::vector{1.0, 1.0, 2.0}});
    const Capture plain = read_capture(example.as_cellranger(scratch / "in.h5"), {}, Comm());
    write_h5ad(scratch / "narrow.h5ad", plain, {}, "", Comm());
    write_h5ad(scratch / "wide.h5ad", read_capture(scratch / "narrow.h5ad", {}, Comm()), many, "", Comm());
    const Capture wide = example.expect_in(scratch / "wide.h5ad");
    EXPECT_EQ(wide.columns.size(), 4200U);
    EXPECT_EQ(wide.columns.at("c4199"), (Labels{{"1", "2"}, {0, 0, 1}}));
}

TEST(WriteH5ad, DamageThatReadingDidNotMeetIsBlamedOnTheInput) {
    const Scratch scratch;
    const std::string input = random_example(6, 3).as_h5ad(scratch / "in.h5ad");
    Hdf5(input).numbers("uns", {1});
    const Capture capture = read_capture(input, {}, Comm());
    EXPECT_THAT(
        input_error_of([&] { write_h5ad(scratch / "out.h5ad", capture, columns_for(3), "", Comm()); }),
        testing::AllOf(HasSubstr("in.h5ad"), HasSubstr("is damaged")));
}

/// The product does this too, but can only if it is the first to use the library, which here the fixtures
/// are.
[[maybe_unused]] const herr_t no_tidying_at_exit = H5dont_atexit();

/// The failure of `write` where no file may grow past `bytes`.
std::string failure_on_a_full_disk(rlim_t bytes, const std::function<void()>& write) {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{bytes, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    std::string message;
    try {
        write();
    } catch (const std::runtime_error& error) {
        message = error.what();
    }
    setrlimit(RLIMIT_FSIZE, &usual);
    return message;
}

TEST(WritersOnRanks, AFullDiskLeavesTheOldFileAndNoOther) {
    const Scratch inputs;
    const Scratch scratch;
    const Example example = random_example(3, 300, 300);
    const Capture capture = read_capture(example.as_cellranger(inputs / "in.h5"), {}, world());
    const Capture anndata = read_capture(example.as_h5ad(inputs / "in.h5ad"), {}, world());
    const std::string path = scratch.write("out", "old");
    const auto all = Rng(1, "kept").sample(300, 300);
    for (const auto& write :
         std::vector<std::function<void()>>{[&] { write_text(path, std::string(30'000, 'x')); },
                                            [&] { write_cellranger_h5(path, capture, all, world()); },
                                            [&] { write_h5ad(path, capture, {}, "", world()); },
                                            [&] { write_h5ad(path, anndata, {}, "", world()); }}) {
        for (const rlim_t bytes : {1'000, 4'000, 9'000, 14'000, 20'000}) {
            EXPECT_THAT(failure_on_a_full_disk(bytes, write),
                        testing::AllOf(HasSubstr("out: cannot be written"), HasSubstr("free some space")))
                << bytes;
        }
        EXPECT_EQ(read_file(path), "old");
        EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch / ""), {}), 1);
    }
    write_text(path, "new");
    EXPECT_EQ(read_file(path), "new");
}

}  // namespace
}  // namespace untwin::test

// HDF5 loses its own state of a file that a full disk kept from closing.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier): the sanitizer's name
extern "C" const char* __lsan_default_suppressions() {
    return "leak:libhdf5";
}
