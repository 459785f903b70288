#include <libdeflate.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <numeric>

#include "base/parallel.hpp"
#include "io/store/hdf5/hdf5.hpp"
#include "io/store/writer.hpp"

namespace untwin::io {
namespace {

/// Cell Ranger's own settings.
constexpr std::size_t chunk_items = 80'000;
constexpr int gzip_level = 4;

/// Throws where a call of the library failed, and else returns its result.
hid_t written(hid_t result) {
    if (result >= 0) {
        errno = 0;
        return result;
    }
    hdf5_write_failed = true;
    // A damaged file makes the library ask for absurd sizes and places.
    if (errno == 0 || errno == ENOMEM || errno == EINVAL)
        throw StoreRefusal(errno == 0 ? EIO : errno, std::generic_category());
    throw std::system_error(errno, std::generic_category());
}

/// Without times in its objects, a file's bytes follow from its content.
Handle timeless(hid_t list_class) {
    Handle creation = written(H5Pcreate(list_class));
    H5Pset_obj_track_times(creation, false);
    return creation;
}

/// A chunk may be larger than its array only if the array may grow.
Handle space_of(const Sizes& shape, const Sizes& chunk = {}) {
    const std::vector<hsize_t> sizes(shape.begin(), shape.end());
    std::vector<hsize_t> most = sizes;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) most[axis] = std::max(shape[axis], chunk[axis]);
    return written(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), most.data()));
}

/// In one piece where there is no `chunk`.
Handle make_array(hid_t parent, const std::string& name, hid_t type, const Sizes& shape,
                  const Sizes& chunk = {}) {
    const Handle creation = timeless(H5P_DATASET_CREATE);
    if (!chunk.empty()) {
        H5Pset_chunk(creation, static_cast<int>(chunk.size()),
                     std::vector<hsize_t>(chunk.begin(), chunk.end()).data());
        H5Pset_shuffle(creation);
        H5Pset_deflate(creation, gzip_level);
    }
    return written(
        H5Dcreate2(parent, name.c_str(), type, space_of(shape, chunk), H5P_DEFAULT, creation, H5P_DEFAULT));
}

Handle write_array(hid_t parent, const std::string& name, hid_t type, const Sizes& shape, const void* items) {
    Handle array = make_array(parent, name, type, shape);
    if (std::ranges::count(shape, 0U) == 0)
        written(H5Dwrite(array, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items));
    return array;
}

/// Items as the library takes them.
struct Native {
    explicit Native(const Items& items)
        : type(items.type == ItemType::text ? Handle(H5Tcopy(H5T_C_S1)) : native_type(items.type)),
          data(items.data) {
        if (items.type != ItemType::text) return;
        H5Tset_size(type, H5T_VARIABLE);
        H5Tset_cset(type, H5T_CSET_UTF8);
        const std::size_t count = H5Sget_simple_extent_npoints(space_of(items.shape));
        for (const auto& text : std::span(static_cast<const std::string*>(data), count))
            texts.push_back(text.c_str());
        data = texts.data();
    }

    Handle type;
    const void* data;
    std::vector<const char*> texts;
};

template <std::size_t size>
void shuffle(const unsigned char* __restrict from, std::size_t count, unsigned char* __restrict to) {
    for (std::size_t at = 0; at < count; ++at) {
        for (std::size_t byte = 0; byte < size; ++byte) to[byte * count + at] = from[at * size + byte];
    }
}

struct Packer {
    std::vector<unsigned char> pack(const unsigned char* items, std::size_t count, std::size_t size) {
        shuffled.resize(count * size);
        std::array{shuffle<1>, shuffle<2>, shuffle<4>, shuffle<8>}[std::countr_zero(size)](items, count,
                                                                                           shuffled.data());
        packed.resize(libdeflate_zlib_compress_bound(deflater.get(), shuffled.size()));
        return {packed.data(),
                packed.data() + libdeflate_zlib_compress(deflater.get(), shuffled.data(), shuffled.size(),
                                                         packed.data(), packed.size())};
    }

    Buffer<unsigned char> shuffled;
    Buffer<unsigned char> packed;
    std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> deflater{
        libdeflate_alloc_compressor(gzip_level), libdeflate_free_compressor};
};

}  // namespace

Writer::Writer(Handle handle) : handle_(std::make_shared<const Handle>(std::move(handle))) {}

void Writer::hdf5(const std::filesystem::path& path, const std::function<void(const Writer&)>& write) {
    const Handle access = file_access();
    // Values must not wait in a buffer: a dataset that fails to write them as it closes stays behind half
    // freed, and crashes the library later.
    H5Pset_sieve_buf_size(access, 0);
    const bool exists = std::filesystem::exists(path);
    errno = 0;
    Handle file = written(exists ? H5Fopen(path.c_str(), H5F_ACC_RDWR, access)
                                 : H5Fcreate(path.c_str(), H5F_ACC_TRUNC, timeless(H5P_FILE_CREATE), access));
    write(Writer(file));
    written(H5Fflush(file, H5F_SCOPE_GLOBAL));
    written(H5Fclose(file.release()));
}

Node Writer::read(const std::filesystem::path& path) const {
    return std::make_shared<Hdf5Element>(H5Gopen2(*handle_, "/", H5P_DEFAULT), path, "");
}

Writer Writer::make_group(const std::string& name, std::size_t attribute_texts) const {
    const Handle creation = timeless(H5P_GROUP_CREATE);
    // That takes the newer kind of header, which keeps long attributes outside itself.
    if (attribute_texts > most_attribute_texts) H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED);
    return Writer(written(H5Gcreate2(*handle_, name.c_str(), H5P_DEFAULT, creation, H5P_DEFAULT)));
}

Writer Writer::open_group(const std::string& name) const {
    return Writer(written(H5Gopen2(*handle_, name.c_str(), H5P_DEFAULT)));
}

void Writer::move(const std::string& from, const std::string& to) const {
    if (from != to && H5Lexists(*handle_, from.c_str(), H5P_DEFAULT) > 0)
        written(H5Lmove(*handle_, from.c_str(), *handle_, to.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

void Writer::remove(const std::string& name) const {
    if (H5Lexists(*handle_, name.c_str(), H5P_DEFAULT) > 0)
        written(H5Ldelete(*handle_, name.c_str(), H5P_DEFAULT));
}

Writer Writer::write(const std::string& name, const Items& items) const {
    const Native native(items);
    return Writer(write_array(*handle_, name, native.type, items.shape, native.data));
}

void Writer::write_fixed_texts(const std::string& name, std::span<const std::string> texts) const {
    std::size_t width = 1;
    for (const auto& text : texts) width = std::max(width, text.size());
    std::string letters(texts.size() * width, '\0');
    for (std::size_t item = 0; item < texts.size(); ++item)
        texts[item].copy(letters.data() + item * width, width);
    const Handle type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, width);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    write_array(*handle_, name, type, {texts.size()}, letters.data());
}

Writer Writer::write_records(const std::string& name, std::span<const std::string> names,
                             std::span<const Items> added, const Node& old) const {
    const auto* stored = dynamic_cast<const Hdf5Element*>(old.get());
    const Handle old_type =
        old ? written(H5Tget_native_type(Handle(H5Dget_type(stored->id)), H5T_DIR_DEFAULT)) : H5I_INVALID_HID;
    const std::size_t old_size = old ? H5Tget_size(old_type) : 0;
    // anndata cannot read records with gaps.
    std::size_t size = old_size;
    for (const Items& list : added)
        size += list.type == ItemType::text ? sizeof(char*) : item_bytes(list.type);
    const Sizes shape = old ? Sizes{old->length()} : added[0].shape;
    const std::size_t count = H5Sget_simple_extent_npoints(space_of(shape));
    std::vector<char> old_items(count * old_size);
    if (old && H5Dread(stored->id, old_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, old_items.data()) < 0)
        stored->fail_as_corrupt();

    const Handle type = written(H5Tcreate(H5T_COMPOUND, size));
    std::vector<char> items(count * size);
    const auto place = [&](const void* from, std::size_t bytes, std::size_t offset) {
        for (std::size_t at = 0; at < count; ++at)
            std::copy_n(static_cast<const char*>(from) + at * bytes, bytes, &items[at * size + offset]);
    };
    place(old_items.data(), old_size, 0);
    unsigned field = 0;
    for (; field + added.size() < names.size(); ++field)
        written(H5Tinsert(type, names[field].c_str(), H5Tget_member_offset(old_type, field),
                          Handle(H5Tget_member_type(old_type, field))));
    for (std::size_t offset = old_size; const Items& list : added) {
        const Native native(list);
        written(H5Tinsert(type, names[field++].c_str(), offset, native.type));
        place(native.data, H5Tget_size(native.type), offset);
        offset += H5Tget_size(native.type);
    }
    remove(name);
    Writer records(write_array(*handle_, name, type, shape, items.data()));
#if H5_VERSION_GE(1, 12, 0)
    if (old) H5Treclaim(old_type, space_of(shape), H5P_DEFAULT, old_items.data());
#else
    if (old) H5Dvlen_reclaim(old_type, space_of(shape), H5P_DEFAULT, old_items.data());
#endif
    return records;
}

void Writer::set_attribute(const char* name, const Items& items) const {
    const Native native(items);
    if (H5Aexists(*handle_, name) > 0) written(H5Adelete(*handle_, name));
    const Handle attribute =
        written(H5Acreate2(*handle_, name, native.type, space_of(items.shape), H5P_DEFAULT, H5P_DEFAULT));
    if (std::ranges::count(items.shape, 0U) == 0) written(H5Awrite(attribute, native.type, native.data));
}

ListWriter::ListWriter(const Writer& parent, const std::string& name, ItemType type, std::size_t length)
    : ListWriter(parent, name, type, {length}, length == 0 ? Sizes() : Sizes{std::min(length, chunk_items)}) {
}

ListWriter::ListWriter(const Writer& parent, const std::string& name, ItemType type, Sizes shape, Sizes chunk)
    : item_bytes_(item_bytes(type)),
      shape_(std::move(shape)),
      chunk_shape_(std::move(chunk)),
      chunk_(std::reduce(chunk_shape_.begin(), chunk_shape_.end(), std::size_t{1}, std::multiplies())),
      array_(make_array(*parent.handle_, name, native_type(type), shape_, chunk_shape_)),
      corner_(shape_.size()) {}

void* ListWriter::extend(std::size_t count) {
    // A fixed number, so that the order of chunks in the file does not depend on the threads.
    const std::size_t chunks_at_once = std::clamp<std::size_t>(32 * chunk_items / chunk_, 2, 32);
    if (const std::size_t full = waiting_.size() / item_bytes_ / chunk_; full >= chunks_at_once)
        write_chunks(full);
    waiting_.resize(waiting_.size() + count * item_bytes_);
    return waiting_.data() + waiting_.size() - count * item_bytes_;
}

Writer ListWriter::finish() {
    waiting_.resize(round_up(waiting_.size(), chunk_ * item_bytes_), 0);
    write_chunks(waiting_.size() / item_bytes_ / chunk_);
    return array_;
}

void ListWriter::write_chunks(std::size_t count) {
    std::vector<std::vector<unsigned char>> chunks(count);
    PerThread<Packer> packers;
    parallel_for(count, [&](std::size_t chunk) {
        chunks[chunk] =
            packers.local().pack(waiting_.data() + chunk * chunk_ * item_bytes_, chunk_, item_bytes_);
    });
    for (const auto& chunk : chunks) {
        const std::vector<hsize_t> corner(corner_.begin(), corner_.end());
        written(H5Dwrite_chunk(*array_.handle_, H5P_DEFAULT, 0, corner.data(), chunk.size(), chunk.data()));
        for (std::size_t axis = shape_.size();
             axis-- > 0 && (corner_[axis] += chunk_shape_[axis]) >= shape_[axis];)
            corner_[axis] = 0;
    }
    waiting_.erase(waiting_.begin(),
                   waiting_.begin() + static_cast<std::ptrdiff_t>(count * chunk_ * item_bytes_));
}

}  // namespace untwin::io
