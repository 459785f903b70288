#include "io/formats/cell_feed.hpp"

#include <algorithm>
#include <cstring>

#include "data/cell_flags.hpp"

namespace untwin::io {
namespace {

constexpr std::int64_t batch_values = std::int64_t{1} << 20U;

CellView entries_of(const PackedCells& cells, std::size_t cell, CellScratch& scratch) {
    return cells.size() == 0 ? CellView() : cells.view(cell, scratch);
}

/// `type` is float32, int32 or int64.
template <class Numbers>
void* append(ListWriter& list, ItemType type, const Numbers& numbers) {
    void* room = list.extend(numbers.size());
    const auto fill = [&]<class T>(T* out) {
        std::ranges::transform(numbers, out, [](auto number) { return static_cast<T>(number); });
    };
    if (type == ItemType::float32) fill(static_cast<float*>(room));
    if (type == ItemType::int32) fill(static_cast<std::int32_t*>(room));
    if (type == ItemType::int64) fill(static_cast<std::int64_t*>(room));
    return room;
}

}  // namespace

CellFeed::CellFeed(const Capture& capture, std::span<const CellId> kept, const Comm& comm)
    : capture_(capture), kept_(kept), comm_(comm) {
    const Range mine = capture.stored ? Range{0, comm.is_root() ? capture.barcodes.size() : 0}
                                      : comm.share(capture.barcodes.size());
    std::vector<std::uint32_t> lengths;
    CellScratch scratch;
    double largest = capture.stored ? capture.stored->largest : 0;
    for (const CellId cell : kept) {
        if (!mine.contains(cell)) continue;
        lengths.push_back(capture.stored ? capture.stored->lengths[cell] : 0);
        if (capture.stored) continue;
        for (const PackedCells* cells : {&capture.cells, &capture.others.cells}) {
            const CellView part = entries_of(*cells, cell - mine.begin, scratch);
            lengths.back() += narrow<std::uint32_t>(part.size());
            largest = std::max<double>(largest, largest_value(part.values));
        }
    }
    for (const auto length : comm.gather_all(lengths)) offsets_.push_back(offsets_.back() + length);
    largest_ = comm.max(largest);
    for (const LargeCount& large : capture.large_counts) {
        const auto cell = std::ranges::lower_bound(kept, mine.begin + large.cell);
        if (cell != kept.end() && *cell == mine.begin + large.cell && mine.contains(*cell))
            exact_.push_back({offsets_[cell - kept.begin()] + large.entry, large.count});
    }
    exact_ = comm.gather_to_root(exact_);
}

SparseCells CellFeed::next_batch() {
    const std::size_t end =
        std::lower_bound(offsets_.begin(), offsets_.end() - 1, offsets_[sent_] + batch_values) -
        offsets_.begin();
    const auto cells = kept_.subspan(sent_, end - sent_);
    sent_ = end;
    SparseCells batch;
    CellScratch scratch;
    const auto add = [&](const PackedCells& genes, const PackedCells& others, std::size_t cell) {
        batch.push_back(genes.view(cell, scratch));
        const std::size_t genes_end = batch.nonzeros();
        batch.push_back(entries_of(others, cell, scratch));
        for (std::size_t at = genes_end; at < batch.nonzeros(); ++at)
            batch.genes[at] += static_cast<GeneId>(genes.gene_count());
    };
    if (capture_.stored) {
        CellValues values = capture_.stored->read(cells);
        const PackedCells genes(std::move(values.genes));
        const PackedCells others(std::move(values.others));
        for (std::size_t cell = 0; cell < cells.size(); ++cell) add(genes, others, cell);
        return batch;
    }
    const Range mine = comm_.share(capture_.barcodes.size());
    for (const CellId cell : cells) {
        if (mine.contains(cell)) add(capture_.cells, capture_.others.cells, cell - mine.begin);
    }
    if (comm_.size() == 1) return batch;
    return {0, {0}, comm_.gather_to_root(batch.genes), comm_.gather_to_root(batch.values)};
}

void CellFeed::run(const std::function<void()>& write) {
    std::exception_ptr failure;
    try {
        if (comm_.is_root()) write();
    } catch (...) {
        failure = std::current_exception();
    }
    // The other ranks send all they have, also to a root that has failed.
    while (comm_.size() > 1 && !capture_.stored && sent_ < kept_.size()) next_batch();
    comm_.all_or_none([&] {
        if (failure) std::rethrow_exception(failure);
    });
}

void CellFeed::write_matrix(const Writer& group, ItemType value_type, ItemType index_type) {
    ListWriter values(group, "data", value_type, offsets_.back());
    ListWriter indices(group, "indices", index_type, offsets_.back());
    for (auto exact = exact_.begin(); sent_ < kept_.size();) {
        const std::int64_t first = offsets_[sent_];
        const SparseCells batch = next_batch();
        auto* room = static_cast<char*>(append(values, value_type, batch.values));
        // The low bytes come first, and so serve an int32 too.
        for (const std::size_t size = item_bytes(value_type);
             exact != exact_.end() && exact->place < offsets_[sent_]; ++exact)
            if (is_integer(value_type))
                std::memcpy(room + (exact->place - first) * size, &exact->count, size);
        append(indices, index_type, batch.genes);
    }
    values.finish();
    indices.finish();
    ListWriter offsets(group, "indptr", index_type, offsets_.size());
    append(offsets, index_type, offsets_);
    offsets.finish();
}

FeatureLists::FeatureLists(const Capture& capture)
    : names(capture.gene_names),
      ids(capture.gene_ids.empty() ? names : capture.gene_ids),
      types(names.size(), "Gene Expression"),
      genomes(capture.genomes) {
    const OtherFeatures& others = capture.others;
    std::ranges::copy(others.names, std::back_inserter(names));
    std::ranges::copy(others.ids.empty() ? others.names : others.ids, std::back_inserter(ids));
    std::ranges::copy(others.types, std::back_inserter(types));
    genomes.resize(names.size());
}

}  // namespace untwin::io
