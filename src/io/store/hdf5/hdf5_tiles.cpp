#include <libdeflate.h>
#include <lzf.h>

#include <algorithm>
#include <mutex>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "data/limits.hpp"
#include "io/store/hdf5/hdf5.hpp"

// The library hands over chunks as they are stored, one at a time, and the threads inflate them.

namespace untwin::io {
namespace {

using Byte = unsigned char;
using Offsets = std::array<hsize_t, 2>;

/// A tile as the library hands it over.
struct Chunk {
    Buffer<Byte> bytes;
    bool compressed = false;
    bool shuffled = false;
    /// From one row to the next, in items.
    std::size_t stride = 0;
};

/// One thread's space.
struct Scratch {
    std::vector<Chunk> chunks;
    Buffer<Byte> plain;
    std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater{
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor};
};

class Hdf5Tiles final : public Tiles {
public:
    explicit Hdf5Tiles(const Hdf5Element& array)
        : node_(array), sizes_(array.shape()), rank_(static_cast<int>(sizes_.size())) {
        array.check_storage();
        sizes_.resize(2, 1);
        const Handle creation = H5Dget_create_plist(array.id);
        std::array<hsize_t, 2> chunk{1, 1};
        const bool chunked =
            H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk(creation, rank_, chunk.data()) == rank_;
        if (!chunked)
            chunk = {usual_items / std::max<hsize_t>(sizes_[1], 1) + 1, std::max<hsize_t>(sizes_[1], 1)};
        shape = {chunk[0], chunk[1]};
        if (shape[0] == 0 || shape[1] == 0) array.fail_as_corrupt();
        // The library must convert the rare types: half floats, the other byte order.
        const bool native = H5Tequal(Handle(H5Dget_type(array.id)), native_type(array.type(""))) > 0;
        type = native ? array.type("") : ItemType::float64;
        direct_ = native && chunked && knows_filters(creation);
    }

    void load(std::span<const Corner> corners, const std::function<void(Corner, Stored)>& visit) override {
        Scratch& scratch = scratch_.local();
        // Threads take turns at the library, so small tiles are fetched several at a time.
        const std::size_t at_once = divide_up(usual_items, shape[0] * shape[1]);
        for (std::size_t first = 0; first < corners.size(); first += at_once) {
            const auto some = corners.subspan(first, std::min(at_once, corners.size() - first));
            fetch(some, scratch.chunks);
            for (std::size_t at = 0; at < some.size(); ++at) {
                const Chunk& chunk = scratch.chunks[at];
                if (chunk.compressed) inflate(chunk.bytes, scratch);
                visit(some[at], {chunk.compressed ? scratch.plain.data() : chunk.bytes.data(),
                                 chunk.shuffled ? shape[0] * shape[1] : 0, chunk.stride});
            }
        }
    }

private:
    bool knows_filters(hid_t creation) {
        unsigned options = 0;
        if (H5Pget_chunk_opts(creation, &options) < 0 || options != 0) return false;
        for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
            std::size_t setting_count = 1;
            unsigned setting = 0;
            const H5Z_filter_t filter =
                H5Pget_filter2(creation, index, nullptr, &setting_count, &setting, 0, nullptr, nullptr);
            if (filter == H5Z_FILTER_SHUFFLE && index == 0 && setting == item_bytes(type)) {
                shuffles_ = true;
            } else if ((filter == H5Z_FILTER_DEFLATE || filter == lzf_filter) && codec_ == H5Z_FILTER_NONE) {
                codec_ = filter;
            } else {
                return false;
            }
        }
        return true;
    }

    void fetch(std::span<const Corner> corners, std::vector<Chunk>& chunks) const {
        chunks.resize(corners.size());
        const std::lock_guard guard(library_lock_);
        prepare_hdf5();
        for (std::size_t at = 0; at < corners.size(); ++at) {
            const Offsets corner{corners[at][0], corners[at][1]};
            hsize_t bytes = 0;
            if (direct_ && H5Dget_chunk_storage_size(node_.id, corner.data(), &bytes) >= 0 && bytes > 0) {
                fetch_as_stored(corner, bytes, chunks[at]);
            } else {
                fetch_decoded(corner, chunks[at]);
            }
        }
    }

    void fetch_as_stored(const Offsets& corner, std::size_t bytes, Chunk& chunk) const {
        const std::size_t items = shape[0] * shape[1];
        if (bytes > file_bytes_ || items > bytes * limits::inflation / item_bytes(type))
            node_.fail_as_corrupt();
        chunk.bytes.resize(bytes);
        std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
        const herr_t status =
            H5Dread_chunk2(node_.id, H5P_DEFAULT, corner.data(), &skipped, chunk.bytes.data(), &bytes);
#else
        const herr_t status =
            H5Dread_chunk(node_.id, H5P_DEFAULT, corner.data(), &skipped, chunk.bytes.data());
#endif
        chunk.shuffled = shuffles_ && (skipped & 1U) == 0;
        chunk.compressed = codec_ != H5Z_FILTER_NONE && (skipped & (shuffles_ ? 2U : 1U)) == 0;
        chunk.stride = shape[1];
        if (status < 0 || (!chunk.compressed && bytes != items * item_bytes(type))) node_.fail_as_corrupt();
    }

    void fetch_decoded(const Offsets& corner, Chunk& chunk) const {
        const Offsets size{std::min<hsize_t>(shape[0], sizes_[0] - corner[0]),
                           std::min<hsize_t>(shape[1], sizes_[1] - corner[1])};
        if (size[0] * size[1] > UINT32_MAX) node_.fail_as_corrupt();
        chunk.bytes.resize(size[0] * size[1] * item_bytes(type));
        const Handle in_file = H5Dget_space(node_.id);
        const Handle in_memory = H5Screate_simple(rank_, size.data(), nullptr);
        if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, corner.data(), nullptr, size.data(), nullptr) < 0 ||
            H5Dread(node_.id, native_type(type), in_memory, in_file, H5P_DEFAULT, chunk.bytes.data()) < 0) {
            node_.fail_as_corrupt();
        }
        chunk.compressed = chunk.shuffled = false;
        chunk.stride = size[1];
    }

    void inflate(const Buffer<Byte>& packed, Scratch& scratch) const {
        const std::size_t bytes = shape[0] * shape[1] * item_bytes(type);
        scratch.plain.resize(bytes);
        const bool whole =
            codec_ == lzf_filter
                ? lzf_decompress(packed.data(), static_cast<unsigned>(packed.size()), scratch.plain.data(),
                                 static_cast<unsigned>(bytes)) == bytes
                : libdeflate_zlib_decompress(scratch.inflater.get(), packed.data(), packed.size(),
                                             scratch.plain.data(), bytes, nullptr) == LIBDEFLATE_SUCCESS;
        if (!whole) node_.fail_as_corrupt();
    }

    const Hdf5Element& node_;
    std::vector<std::uint64_t> sizes_;
    int rank_;
    std::uint64_t file_bytes_ = std::filesystem::file_size(node_.file);
    bool direct_ = false;
    bool shuffles_ = false;
    H5Z_filter_t codec_ = H5Z_FILTER_NONE;
    /// Threads may load the tiles of several arrays at once.
    static inline std::mutex library_lock_;
    PerThread<Scratch> scratch_;
};

}  // namespace

std::unique_ptr<Tiles> Hdf5Element::tiles() const {
    return std::make_unique<Hdf5Tiles>(*this);
}

}  // namespace untwin::io
