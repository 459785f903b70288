#include <cmath>
#include <mutex>

#include "base/parallel.hpp"
#include "fuzz/targets.hpp"
#include "io/fixtures.hpp"

namespace untwin::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Several blocks of text long.
const Example& large_example() {
    static const Example example = random_example(1, 330, 900, 0.25);
    return example;
}

TEST(DenseTextOnRanks, EitherOrientationAndAnySeparatorGiveTheSameCells) {
    const Texts separators{"\t", ",", ";", ", "};
    const Texts line_ends{"\n", "\r\n", "\r", "\n\n"};
    const Scratch scratch;
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        Rng rng(seed, "text");
        Example example = random_example(seed, 1 + rng.below(30), 2 + rng.below(30), rng.uniform());
        for (float& value : example.counts.values())
            value *= seed % 2 == 0 ? 1.0F : static_cast<float>(std::exp(8 * rng.normal()));
        const std::string text =
            example.text(rng.below(2) == 0, separators[rng.below(4)], line_ends[rng.below(4)]);
        example.expect_in(scratch.write("a", seed % 3 == 0 ? gzipped(text) : text));
    }
}

TEST(DenseTextOnRanks, LongFilesAndGzipMembersAreJoined) {
    const Scratch scratch;
    set_thread_count(2);
    for (const bool cells_are_rows : {false, true}) {
        const std::string text = large_example().text(cells_are_rows);
        large_example().expect_in(scratch.write("a.tsv", text.substr(0, text.size() - 1)));
        large_example().expect_in(scratch.write(
            "a.tsv.gz", gzipped(text.substr(0, 300'001)) + gzipped(text.substr(300'001)) + gzipped("")));
    }
}

TEST(DenseText, TablesOfRAndExcelAreRead) {
    const Scratch scratch;
    Example example(table_of({{1.5, 0}, {0, 1e5}}));
    example.barcodes = {"a", "b c"};
    example.genes = {"G", "H,1"};
    for (const char* text :
         {"\"a\" \"b c\"\n\"G\" 1.5 0\n\"H,1\" 0 1e+05\n",
          "\"\",\"a\",\"b c\"\n\"G\",\"1.5\",0.0\n\"H,1\",0,100000",
          "\xEF\xBB\xBFMy counts;;\r\n;;\r\nGene;a;b c;\r\nG;1,5;0;\r\n;;;\r\nH,1;0;100000;\r\n",
          "# made by a tool\ngene_id\tgene_name\ta\tb c\ne1\tG\t1.5\t0\ne2\tH,1\t0\t100000\n"
          "Total\t\t1.5\t100000\n"}) {
        SCOPED_TRACE(text);
        example.expect_in(scratch.write("a", text), "genes-by-cells");
    }
}

TEST(DenseText, IcgsClustersAreNoValues) {
    const Scratch scratch;
    Example example(table_of({{1, 0}, {2, 3}}));
    example.barcodes = {"7:a:x", "8:b"};
    example.genes = {"G", "H"};
    for (const char* text :
         {"UID\trow_clusters-flat\t7:a:x\t8:b\ncolumn_clusters-flat\t\t7\t8\nG\t2\t1\t2\nH\t1\t0\t3\n",
          "row_clusters.flat\t7:a:x\t8:b\ncolumn_clusters.flat\tNA\t7\t8\nG\t2\t1\t2\nH\t1\t0\t3\n",
          "UID\t7:a:x\t8:b\n2:G\t1\t2\n1:H\t0\t3\n"}) {
        const Capture capture = example.expect_in(scratch.write("a", text));
        EXPECT_EQ(capture.columns.at("column_clusters-flat"), (Labels{{"7", "8"}, {0, 1}}));
        EXPECT_EQ(capture.gene_clusters, (Labels{{"1", "2"}, {1, 0}}));
    }
}

TEST(DenseTextOnRanks, BadFilesAreRefusedByLine) {
    const Scratch scratch;
    const auto with_row = [&](const std::string& row) {
        return refusal_of(scratch.write("bad.tsv", "gene\ta\tb\r\nG\t1\t2\r\nH\t0\t0\r\nI\t" + row));
    };
    EXPECT_THAT(with_row("1"), HasSubstr("bad.tsv, line 4: has 1 values, but the header names 2"));
    EXPECT_THAT(with_row("0\t0\t0\t0\t0\t0"), HasSubstr("line 4: has more values"));
    EXPECT_THAT(with_row("1\t2\t3"), HasSubstr("line 4: has more values"));
    for (const std::string value : {"NA", "inf", "1e99", "2x", "1,234"}) {
        EXPECT_THAT(with_row("1\t" + value), HasSubstr("line 4: the value '" + value + "' under 'b'"));
    }
    EXPECT_THAT(with_row("1\t-2"), HasSubstr("cell 'b': a count is negative"));
    EXPECT_THAT(with_row("\"1\t2"), HasSubstr("never closed"));
    EXPECT_THAT(refusal_of(scratch.write("a", "gene,a,a\nG,1,2\n")), HasSubstr("'a' is a duplicate"));
    EXPECT_THAT(refusal_of(scratch.write("a", "gene;a;b\nG;1.200;2,5\n")),
                HasSubstr("'1.200' may mark thousands"));
    EXPECT_THAT(refusal_of(scratch.write("a", "gene,a,Total\nG,1,1\n")), HasSubstr("'Total', is neither"));
    EXPECT_THAT(refusal_of(scratch.write("a", "gene,a\nG,1\n,2\n")),
                HasSubstr("line 3: the row has no name"));
    EXPECT_THAT(refusal_of(scratch.write("a", "")), HasSubstr("it is empty"));
    EXPECT_THAT(refusal_of(scratch.write("a", "1,0,0\n0,2,0\n")), HasSubstr("holds values, not names"));
    EXPECT_THAT(refusal_of(scratch.write("a", std::string("\xFF\xFEg\0e\0", 6))), HasSubstr("UTF-16"));

    std::string packed = gzipped(large_example().text());
    EXPECT_THAT(refusal_of(scratch.write("a.gz", packed.substr(0, packed.size() - 3))),
                HasSubstr("gzip data is truncated"));
    packed[packed.size() - 6] ^= 1;
    EXPECT_THAT(refusal_of(scratch.write("a.gz", packed)), HasSubstr("gzip data is corrupt"));
}

TEST(GeneRows, ThePartsMakeUpTheMatrix) {
    const Scratch scratch;
    set_thread_count(2);
    const Example small = random_example(2, 3, 9);
    for (const Example* example : {&large_example(), &small}) {
        const std::string text = example->text(false, "\t", "\r\n");
        for (const auto& path : {scratch.write("a.tsv", text), scratch.write("a.gz", gzipped(text))}) {
            ASSERT_TRUE(is_text_matrix(path));
            EXPECT_EQ(attach_file(path, Option::Type::matrix, {}).matrix().streamed_cells(),
                      example->barcodes);
            for (const std::size_t parts : {1, 3, example == &small ? 200 : 2}) {
                std::mutex lock;
                std::multimap<std::uint64_t, GeneRows> blocks;
                for (std::size_t part = 0; part < parts; ++part) {
                    attach_file(path, Option::Type::matrix, {})
                        .matrix()
                        .stream(part, parts, [&](const GeneRows& rows) {
                            const std::lock_guard guard(lock);
                            blocks.emplace(rows.position, rows);
                        });
                }
                Texts names;
                SparseCells all;
                for (const auto& [position, rows] : blocks) {
                    names.insert(names.end(), rows.names.begin(), rows.names.end());
                    all.gene_count = rows.values.gene_count;
                    for (std::size_t row = 0; row < rows.values.size(); ++row)
                        all.push_back(rows.values[row]);
                }
                EXPECT_EQ(names, example->genes);
                EXPECT_TRUE(all == to_sparse(transposed(example->counts))) << path << " in " << parts;
            }
        }
    }
    EXPECT_FALSE(is_text_matrix(scratch.write("cells.csv", small.text(true, ","))));
    EXPECT_FALSE(is_text_matrix(small.as_market(scratch, "")));
}

TEST(MatrixMarketOnRanks, EntriesMayComeInAnyOrder) {
    const Scratch scratch;
    set_thread_count(2);
    Rng rng(3, "order");
    const Example& example = large_example();
    example.expect_in(example.as_market(scratch, "", true));
    const std::string sorted = example.market();
    const std::size_t first = sorted.find('\n', sorted.find("900 330")) + 1;
    const std::size_t second = sorted.find('\n', first) + 1;
    const std::string first_last =
        sorted.substr(0, first) + sorted.substr(second) + sorted.substr(first, second - first);
    const Example turned(transposed(example.counts));
    for (const auto& text : {first_last, example.market(true, &rng), turned.market(true), turned.market()})
        example.expect_in(scratch.write("matrix.mtx", text));
}

TEST(MatrixMarketOnRanks, EachPipelinesFolderIsRead) {
    const Scratch scratch;
    const Example example = random_example(4, 12, 12);  // Square, so that the files' names must tell.
    const Example other = random_example(5, 12, 12);

    example.as_market(scratch, "star/Solo.out/Gene/filtered/");
    other.as_market(scratch, "star/Solo.out/Gene/raw/");
    scratch.write("star/Solo.out/Gene/filtered/UniqueAndMult-EM.mtx", other.market());
    example.expect_in(scratch / "star");
    other.expect_in(scratch / "star/Solo.out/Gene/filtered/UniqueAndMult-EM.mtx");

    other.as_market(scratch, "run/outs/raw_feature_bc_matrix/", true);
    example.as_cellranger(scratch / "run/outs/filtered_feature_bc_matrix.h5");
    example.expect_in(scratch / "run");
    example.expect_in(scratch / "run/outs/");

    scratch.write("kb/counts_unfiltered/cells_x_genes.total.mtx", example.market(true));
    scratch.write("kb/counts_unfiltered/cells_x_genes.nascent.mtx", other.market(true));
    scratch.write("kb/counts_unfiltered/cells_x_genes.barcodes.txt", lines_of(example.barcodes));
    scratch.write("kb/counts_unfiltered/cells_x_genes.genes.txt", lines_of(Texts(12, "id")));
    scratch.write("kb/counts_unfiltered/cells_x_genes.genes.names.txt", lines_of(example.genes));
    EXPECT_EQ(example.expect_in(scratch / "kb").gene_ids, Texts(12, "id"));

    std::string cells = "bc_wells,sample,tscp_count\n";
    std::string genes = "gene_id,gene_name,genome\n";
    for (std::size_t item = 0; item < 12; ++item) {
        cells += fmt::format("{},s{},{}\n", example.barcodes[item], item % 2, 100 + item);
        genes += fmt::format("id,{},hg38\n", example.genes[item]);
    }
    scratch.write("parse/DGE_filtered/count_matrix.mtx", example.market(true));
    scratch.write("parse/DGE_filtered/cell_metadata.csv", cells);
    scratch.write("parse/DGE_filtered/all_genes.csv", genes);
    EXPECT_THAT(example.expect_in(scratch / "parse").columns.at("sample").names, ElementsAre("s0", "s1"));

    const std::string first = example.as_market(scratch, "geo/GSM1_", true);
    example.expect_in(scratch / "geo");
    other.expect_in(other.as_market(scratch, "geo/GSM12_", true));
    example.expect_in(first);
    EXPECT_THAT(refusal_of(scratch / "geo"),
                AllOf(HasSubstr("several matrices"), HasSubstr("GSM12_matrix.mtx.gz")));
    std::filesystem::remove(scratch / "geo/GSM1_barcodes.tsv.gz");
    EXPECT_THAT(refusal_of(first), HasSubstr("no list of barcodes"));
}

TEST(MatrixMarketOnRanks, AlevinsBlocksAreAdded) {
    const Scratch scratch;
    const Example blocks(table_of({{1, 0, 10, 20, 100, 0}, {0, 2, 0, 0, 0, 200}}));
    scratch.write("quant/alevin/quants_mat.mtx", blocks.market(true));
    scratch.write("quant/alevin/quants_mat_rows.txt", lines_of(blocks.barcodes));
    scratch.write("quant/alevin/quants_mat_cols.txt", "gene0\ngene1\ngene0-U\ngene1-U\ngene0-A\ngene1-A\n");
    Example(table_of({{101, 0}, {0, 202}})).expect_in(scratch / "quant");
    Example(table_of({{111, 20}, {0, 202}})).expect_in(scratch / "quant", "S+U+A");
}

TEST(MatrixMarketOnRanks, OddLinesAreReadAndBadOnesRefused) {
    const Scratch scratch;
    const Example example(table_of({{1, 0}, {0, 0}, {0, 1}}));
    const std::string path = example.as_market(scratch, "");
    const std::string banner = "%%MatrixMarket matrix coordinate integer general\n";
    example.expect_in(scratch.write(
        "matrix.mtx", "%%matrixmarket matrix coordinate pattern general\r\n2 3 2\r\n1 1\r\n2 3"));
    example.expect_in(scratch.write("matrix.mtx", banner + lines_of(Texts(20'000, "% note")) +
                                                      " 2  3 2\n\n1\t1e+00 1 7 7\n% note\n2 3 1.0e0 \n"));

    const auto with = [&](const std::string& text) {
        return refusal_of(scratch.write("matrix.mtx", banner + text));
    };
    EXPECT_THAT(with("2 3 2\n1 1 1\n3 3 1\n"),
                HasSubstr("matrix.mtx, line 4: row 3, column 3 is out of range"));
    EXPECT_THAT(with("2 3 1\n1 0 1\n"), HasSubstr("out of range"));
    EXPECT_THAT(with("2 3 1\n18446744073709551617 1 1\n"), HasSubstr("line 3"));
    EXPECT_THAT(with("2 3 2\n1 1 1\n"), HasSubstr("has 1 entries of the 2"));
    EXPECT_THAT(with("2 3 1\n1 1 1\n2 2 2\n"), HasSubstr("more entries than the 1"));
    EXPECT_THAT(with("2 3 2\n1 1 1\n2 3"),
                HasSubstr("line 4: '2 3' is not a row, a column and a finite value"));
    EXPECT_THAT(with("2 3 1\n1 1 nan\n"), HasSubstr("finite"));
    EXPECT_THAT(with("2 3 1\n1 1 -1\n"), HasSubstr("negative"));
    EXPECT_THAT(with("2 3 9000000000\n1 1 1\n"), HasSubstr("line 2: claims 9000000000 entries"));
    EXPECT_THAT(with("2 4 1\n1 1 1\n"), HasSubstr("barcodes.tsv: has 3 entries, but the matrix has 4 cells"));
    EXPECT_THAT(with("% only this\n"), HasSubstr("ends before the size"));
    EXPECT_THAT(refusal_of(scratch.write("matrix.mtx", "%%MatrixMarket matrix array real general\n2 3\n")),
                HasSubstr("write a sparse matrix"));
    EXPECT_THAT(refusal_of(scratch.write("matrix.mtx", "2 3 1\n1 1 1\n")), HasSubstr("is not the banner"));
    scratch.write("empty/notes.txt", "");
    EXPECT_THAT(refusal_of(scratch / "empty"), HasSubstr("holds no .mtx"));
}

/// The seeds of tools/fuzz include each input that has broken a reader.
TEST(FuzzTargets, KeepTheirContractsOnSeedsAndMutants) {
    const Scratch scratch;
    set_thread_count(1);
    const std::map<std::string, void (*)(const std::filesystem::path&, std::string_view)> targets{
        {"table", fuzz::table},
        {"dense_text", fuzz::dense_text},
        {"long_text", fuzz::long_text},
        {"matrix_market", fuzz::matrix_market},
        {"archive", fuzz::archive}};
    for (const auto& [name, target] : targets) {
        for (const auto& seed : std::filesystem::directory_iterator(project("tests/fuzz/seeds/" + name))) {
            Rng rng(7, "mutants");
            const std::string original = read_file(seed);
            std::string bytes = original;
            for (int round = 0; round < 60; ++round) {
                EXPECT_NO_THROW(target(scratch / "", bytes)) << seed << ": " << bytes;
                if (round % 4 == 0) bytes = original;
                bytes.replace(rng.below(bytes.size()), rng.below(2), 1, "\t\n\r\",; 0.-#"[rng.below(11)]);
            }
        }
    }
}

}  // namespace
}  // namespace untwin::test
