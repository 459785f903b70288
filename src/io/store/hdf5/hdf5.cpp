#include "io/store/hdf5/hdf5.hpp"

#include <fmt/format.h>
#include <lzf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <map>

#include "base/range.hpp"
#include "data/limits.hpp"
#include "io/store/descriptor.hpp"

namespace untwin::io {
namespace {

/// Decodes only. h5py's third setting is the size of a chunk, which is too small for strings.
std::size_t undo_lzf(unsigned flags, std::size_t setting_count, const unsigned* settings, std::size_t bytes,
                     std::size_t* capacity, void** buffer) {
    if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
    constexpr std::size_t most_growth = 100;
    const std::size_t most = std::min<std::size_t>(bytes * most_growth, UINT32_MAX);
    for (std::size_t size = std::max<std::size_t>(setting_count > 2 ? settings[2] : 0, bytes);; size *= 2) {
        size = std::min(size, most);
        void* out = H5allocate_memory(size, false);
        if (out == nullptr) return 0;
        const unsigned got =
            lzf_decompress(*buffer, static_cast<unsigned>(bytes), out, static_cast<unsigned>(size));
        const bool too_small = got == 0 && errno == E2BIG && size < most;
        H5free_memory(got > 0 ? std::exchange(*buffer, out) : out);
        if (got > 0) *capacity = size;
        if (!too_small) return got;
    }
}

std::string filter_name(H5Z_filter_t filter) {
    static const std::map<H5Z_filter_t, std::string_view> known{
        {4, "szip"},           {305, "LZO"},   {307, "bzip2"},  {32001, "Blosc"}, {32004, "LZ4"},
        {32008, "bitshuffle"}, {32013, "ZFP"}, {32015, "zstd"}, {32026, "Blosc2"}};
    const auto found = known.find(filter);
    return found == known.end() ? std::to_string(filter) : fmt::format("{} ({})", filter, found->second);
}

/// An attribute of one class, with its type and number of items; that is zero where there is none such.
struct Attribute {
    Attribute(const Hdf5Element& node, const char* name, H5T_class_t wanted) {
        const htri_t exists = H5Aexists(node.id, name);
        if (exists < 0) node.fail_as_corrupt();
        if (exists == 0) return;
        handle = H5Aopen(node.id, name, H5P_DEFAULT);
        type = H5Aget_type(handle);
        const hssize_t points = H5Sget_simple_extent_npoints(Handle(H5Aget_space(handle)));
        if (points < 0 || static_cast<std::uint64_t>(points) > std::filesystem::file_size(node.file))
            node.fail_as_corrupt();
        if (H5Tget_class(type) == wanted) count = points;
    }

    Handle handle;
    Handle type;
    std::size_t count = 0;
};

/// All that the library has to say of its last call.
std::string library_complaints() {
    std::string text;
    const auto add = [](unsigned /*depth*/, const H5E_error2_t* error, void* all) -> herr_t {
        if (error->desc != nullptr) static_cast<std::string*>(all)->append(error->desc).push_back('\n');
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, add, &text);
    return text;
}

}  // namespace

std::optional<int> superblock_version(const std::filesystem::path& path) {
    constexpr std::string_view signature = "\x89HDF";
    const Descriptor file(path);
    std::array<char, 9> start{};
    for (off_t at = 0; pread(file.number, start.data(), start.size(), at) == std::ssize(start);
         at = std::max<off_t>(2 * at, 512)) {
        if (std::string_view(start.data(), signature.size()) == signature) return start.back();
    }
    return std::nullopt;
}

void prepare_hdf5() {
    static const bool registered = [] {
        // The library's own tidying at exit crashes on a file that a full disk kept from closing.
        if (H5dont_atexit() >= 0) {
            std::atexit([] {
                if (!hdf5_write_failed) H5close();
            });
        }
        const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, lzf_filter, 1, 1, "lzf", nullptr, nullptr, undo_lzf};
        return H5Zregister(&lzf) >= 0;
    }();
    thread_local const bool silenced = H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr) >= 0;
    if (!registered || !silenced) throw std::runtime_error("the HDF5 library cannot be started");
}

Handle file_access() {
    prepare_hdf5();
    Handle access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && H5_VERS_MINOR == 10)
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

Handle native_type(ItemType type) {
    if (type != ItemType::boolean) {
        const std::array all{H5T_NATIVE_INT8,  H5T_NATIVE_INT16,  H5T_NATIVE_INT32,  H5T_NATIVE_INT64,
                             H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64,
                             H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
        return H5Tcopy(all.at(static_cast<std::size_t>(type) - static_cast<std::size_t>(ItemType::int8)));
    }
    Handle boolean = H5Tenum_create(H5T_NATIVE_INT8);
    for (const bool value : {false, true}) H5Tenum_insert(boolean, value ? "TRUE" : "FALSE", &value);
    return boolean;
}

Node open_hdf5(const std::filesystem::path& path) {
    const Handle access = file_access();
    const Handle file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
    return std::make_shared<Hdf5Element>(file < 0 ? Handle() : Handle(H5Gopen2(file, "/", H5P_DEFAULT)), path,
                                         "");
}

Hdf5Element::Hdf5Element(Handle handle, std::filesystem::path of, std::string path)
    : Element(std::move(of), std::move(path)), id(std::move(handle)) {
    if (id < 0) fail_as_corrupt();
}

void Hdf5Element::fail_as_corrupt() const {
    const std::string complaints = library_complaints();
    // Such files have checksums, and so damage would have been noticed as that.
    if (superblock_version(file) >= 2 && complaints.find("version") != std::string::npos) {
        fail(fmt::format(
            "is in a newer format, as libver=\"latest\" writes, than untwin's HDF5 {}.{} can read; "
            "save the file again without that setting, or build untwin with a newer HDF5",
            H5_VERS_MAJOR, H5_VERS_MINOR));
    }
    if (complaints.find("already open for write") != std::string::npos)
        fail("was not closed by the program that writes it; let that finish, or save the file again");
    fail("the HDF5 data is truncated or corrupt; copy or export the file again");
}

bool Hdf5Element::has(const std::string& path) const {
    if (!is_group() || path.empty()) return false;
    for (std::size_t end = 0; end != std::string::npos;) {
        end = path.find('/', end + 1);
        H5L_info_t link;
        if (H5Lget_info(id, path.substr(0, end).c_str(), &link, H5P_DEFAULT) < 0 ||
            link.type == H5L_TYPE_EXTERNAL)
            return false;
    }
    return true;
}

Node Hdf5Element::open(const std::string& path) const {
    return std::make_shared<Hdf5Element>(H5Oopen(id, path.c_str(), H5P_DEFAULT), file, name + '/' + path);
}

std::vector<std::string> Hdf5Element::children() const {
    std::vector<std::string> names;
    const auto add = [](hid_t /*group*/, const char* member, const H5L_info_t* link, void* list) -> herr_t {
        if (link->type != H5L_TYPE_EXTERNAL)
            static_cast<std::vector<std::string>*>(list)->emplace_back(member);
        return 0;
    };
    if (is_group() && H5Literate(id, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names) < 0) fail_as_corrupt();
    const Handle records = is_group() ? Handle() : stored_type("");
    for (int member = 0; H5Tget_class(records) == H5T_COMPOUND && member < H5Tget_nmembers(records);
         ++member) {
        const std::unique_ptr<char, herr_t (*)(void*)> field(H5Tget_member_name(records, member),
                                                             H5free_memory);
        if (!field) fail_as_corrupt();
        names.emplace_back(field.get());
    }
    return names;
}

std::vector<std::string> Hdf5Element::attribute_texts(const char* key) const {
    const Attribute attribute(*this, key, H5T_STRING);
    std::vector<std::string> texts(attribute.count);
    if (texts.empty()) return texts;
    read_strings(attribute.type, texts, [&](hid_t as, void* out) {
        if (H5Aread(attribute.handle, as, out) < 0) fail_as_corrupt();
    });
    return texts;
}

std::vector<std::int64_t> Hdf5Element::attribute_numbers(const char* key) const {
    for (const H5T_class_t kind : {H5T_INTEGER, H5T_FLOAT}) {
        const Attribute attribute(*this, key, kind);
        if (attribute.count == 0) continue;
        std::vector<std::int64_t> values(attribute.count);
        if (H5Aread(attribute.handle, H5T_NATIVE_INT64, values.data()) < 0) fail_as_corrupt();
        return values;
    }
    return {};
}

Node Hdf5Element::attribute_target(const char* key) const {
    const Attribute attribute(*this, key, H5T_REFERENCE);
    if (attribute.handle < 0) return nullptr;
    hobj_ref_t reference{};
    if (attribute.count != 1 || H5Aread(attribute.handle, H5T_STD_REF_OBJ, &reference) < 0) fail_as_corrupt();
    return std::make_shared<Hdf5Element>(H5Rdereference2(id, H5P_DEFAULT, H5R_OBJECT, &reference), file,
                                         name);
}

Sizes Hdf5Element::shape() const {
    if (is_group()) fail("is a group where an array belongs; export the file again");
    const Handle space = H5Dget_space(id);
    const int rank = H5Sget_simple_extent_ndims(space);
    if (rank < 0) fail_as_corrupt();
    std::vector<hsize_t> sizes(rank);
    H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
    return {sizes.begin(), sizes.end()};
}

void Hdf5Element::check_claim(std::uint64_t items) const {
    check_storage();
    constexpr std::uint64_t unwritten_allowed = 1U << 20U;
    const std::uint64_t stored =
        std::min<std::uint64_t>(H5Dget_storage_size(id), std::filesystem::file_size(file));
    if (items > (stored * limits::inflation + unwritten_allowed) /
                    std::max<std::size_t>(H5Tget_size(stored_type("")), 1)) {
        fail(fmt::format(
            "claims {} entries, more than its {} bytes can hold; the file is corrupt, so export it again",
            items, stored));
    }
}

void Hdf5Element::check_storage() const {
    const Handle creation = H5Dget_create_plist(id);
    if (H5Pget_external_count(creation) > 0 || H5Pget_layout(creation) == H5D_VIRTUAL) {
        fail("keeps its values in other files; save all in one file");
    }
    for (int index = 0; index < H5Pget_nfilters(creation); ++index) {
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
        if (H5Zfilter_avail(filter) > 0) continue;
        fail(
            fmt::format("is compressed with the HDF5 filter {}, which untwin lacks; save the file with gzip, "
                        "LZF or no compression",
                        filter_name(filter)));
    }
}

double Hdf5Element::share_written() const {
    const auto sizes = shape();
    if (std::ranges::count(sizes, 0U) > 0) return 1;
    if (H5Dget_storage_size(id) == 0) return 0;
    const Handle creation = H5Dget_create_plist(id);
    if (H5Pget_layout(creation) != H5D_CHUNKED) return 1;
    std::vector<hsize_t> chunk(sizes.size());
    hsize_t written = 0;
    if (H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()) < 0 ||
        std::ranges::count(chunk, 0U) > 0 || H5Dget_num_chunks(id, Handle(H5Dget_space(id)), &written) < 0) {
        fail_as_corrupt();
    }
    double chunks = 1;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis)
        chunks *= static_cast<double>(divide_up(sizes[axis], chunk[axis]));
    return static_cast<double>(written) / chunks;
}

Handle Hdf5Element::stored_type(const std::string& field) const {
    Handle all = H5Dget_type(id);
    return field.empty() ? all : Handle(H5Tget_member_type(all, H5Tget_member_index(all, field.c_str())));
}

ItemType Hdf5Element::type(const std::string& field) const {
    const Handle stored = is_group() ? Handle() : stored_type(field);
    const H5T_class_t kind = H5Tget_class(stored);
    if (kind == H5T_FLOAT) return H5Tget_size(stored) > 4 ? ItemType::float64 : ItemType::float32;
    if (kind != H5T_INTEGER)
        return kind == H5T_STRING ? ItemType::text : kind == H5T_ENUM ? ItemType::boolean : ItemType::other;
    const auto first =
        static_cast<std::size_t>(H5Tget_sign(stored) == H5T_SGN_NONE ? ItemType::uint8 : ItemType::int8);
    return static_cast<ItemType>(first + std::min<std::size_t>(std::bit_width(H5Tget_size(stored) - 1), 3));
}

void Hdf5Element::read(const std::string& field, ItemType wanted, void* out) const {
    const auto fetch = [&](hid_t as, void* items) {
        const Handle record = field.empty() ? Handle() : Handle(H5Tcreate(H5T_COMPOUND, H5Tget_size(as)));
        if (!field.empty()) H5Tinsert(record, field.c_str(), 0, as);
        if (H5Dread(id, field.empty() ? as : hid_t{record}, H5S_ALL, H5S_ALL, H5P_DEFAULT, items) < 0)
            fail_as_corrupt();
    };
    if (wanted != ItemType::text) return fetch(native_type(wanted), out);
    read_strings(stored_type(field), {static_cast<std::string*>(out), length()}, fetch);
}

}  // namespace untwin::io
