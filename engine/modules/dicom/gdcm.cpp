extern "C" {
#include "gdcm.h"
}

#include <csetjmp>
#include <csignal>
#include <cstring>
#include <fstream>
#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmImageReader.h>
#include <gdcmSequenceOfItems.h>

namespace {

// GDCM meets some damaged files with a failed assertion. That must cost the file, and the memory
// that GDCM held for it, but not the user's session.
thread_local sigjmp_buf *escape;

void on_abort(int) {
  if (escape)
    siglongjmp(*escape, 1);
}

void set_up() {
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  std::signal(SIGABRT, on_abort); // when it returns, abort goes on as usual
}

bool damaged(vk_error *error) {
  return vk_fail(error, "it is cut short or damaged");
}

template <typename Work> bool without_exceptions(vk_error *error, Work work) {
  try {
    return work();
  } catch (const std::bad_alloc &) {
    return vk_fail(error, "it is damaged, or needs more host memory than there is");
  } catch (...) {
    return damaged(error);
  }
}

// GDCM pads pixels that are cut short, and calls that success. Only its look for one more tag may
// meet the end of the file.
struct watched_file : std::filebuf {
  bool is_cut_short = false;

  std::streamsize xsgetn(char *to, std::streamsize wanted) override {
    std::streamsize got = std::filebuf::xsgetn(to, wanted);
    is_cut_short |= got < wanted && (got > 0 || wanted != sizeof(gdcm::Tag));
    return got;
  }
};

template <typename Work> bool with_file(const char *path, vk_error *error, Work work) {
  static bool is_set_up [[maybe_unused]] = (set_up(), true);
  watched_file file;
  if (!file.open(path, std::ios::in | std::ios::binary))
    return vk_fail(error, "%s", std::strerror(errno));
  std::istream stream(&file);
  sigjmp_buf here;
  if (sigsetjmp(here, true)) {
    escape = nullptr;
    return damaged(error);
  }
  escape = &here;
  bool ok = without_exceptions(error, [&] { return work(stream, file); });
  escape = nullptr;
  return ok;
}

void append(std::string &pairs, const char *bytes, uint32_t size) {
  pairs.append(reinterpret_cast<const char *>(&size), sizeof size).append(bytes, size);
}

// A file in the implicit syntax does not say which of its elements are sequences.
bool is_sequence(const gdcm::Tag &tag) {
  return gdcm::Global::GetInstance().GetDicts().GetPublicDict().GetDictEntry(tag).GetVR() ==
         gdcm::VR::SQ;
}

void flatten(const gdcm::DataSet &elements, const std::string &prefix, std::string &pairs) {
  const uint32_t longest_value = 1 << 16, longest_prefix = 32; // of a sequence that we look into
  for (const gdcm::DataElement &element : elements.GetDES()) {
    const gdcm::Tag &tag = element.GetTag();
    if (tag.IsPrivate() || element.IsEmpty())
      continue;
    std::string name = prefix + tag.PrintAsContinuousUpperCaseString();
    const gdcm::ByteValue *value = element.GetByteValue();
    if (is_sequence(tag)) {
      gdcm::SmartPointer<gdcm::SequenceOfItems> items = element.GetValueAsSQ();
      for (size_t i = 1; items && name.size() < longest_prefix && i <= items->GetNumberOfItems();
           i++)
        flatten(items->GetItem(i).GetNestedDataSet(), name + "/" + std::to_string(i) + "/", pairs);
    } else if (value && value->GetLength() <= longest_value) {
      append(pairs, name.data(), static_cast<uint32_t>(name.size()));
      append(pairs, value->GetPointer(), value->GetLength());
    }
  }
}

} // namespace

char *vk_dicom_elements(const char *path, size_t *size, vk_error *error) {
  std::string pairs;
  bool ok = with_file(path, error, [&](std::istream &stream, const watched_file &file) {
    const gdcm::Tag pixel_data(0x7fe0, 0x0010);
    gdcm::Reader reader;
    reader.SetStream(stream);
    bool is_read = reader.ReadUpToTag(pixel_data, {pixel_data});
    flatten(reader.GetFile().GetHeader(), "", pairs);
    flatten(reader.GetFile().GetDataSet(), "", pairs);
    return (is_read && !file.is_cut_short) || damaged(error);
  });
  *size = pairs.size();
  char *copy = ok ? static_cast<char *>(std::malloc(*size + 1)) : nullptr;
  if (ok && !copy)
    (void)vk_fail_host_memory(error);
  return copy ? static_cast<char *>(std::memcpy(copy, pairs.data(), *size)) : nullptr;
}

bool vk_dicom_decode(const char *path, vk_dicom_pixels *pixels, vk_error *error) {
  return with_file(path, error, [&](std::istream &stream, const watched_file &file) {
    gdcm::ImageReader reader;
    reader.SetStream(stream);
    bool is_read = reader.Read();
    const gdcm::TransferSyntax &syntax = reader.GetFile().GetHeader().GetDataSetTransferSyntax();
    if (!is_read || (file.is_cut_short && !syntax.IsEncoded()))
      return damaged(error);
    const gdcm::Image &image = reader.GetImage();
    const gdcm::PixelFormat &format = image.GetPixelFormat();
    const gdcm::ByteValue *stored = image.GetDataElement().GetByteValue();
    size_t size = image.GetBufferLength();
    bool is_subsampled =
        image.GetPhotometricInterpretation() == gdcm::PhotometricInterpretation::YBR_FULL_422;
    if (stored && stored->GetLength() < (is_subsampled ? size / 3 * 2 : size))
      return vk_fail(error, "its header is wrong: that promises %zu bytes of pixels, but it has %u",
                     size, uint32_t{stored->GetLength()});
    *pixels = {image.GetColumns(),
               image.GetRows(),
               image.GetNumberOfDimensions() > 2 ? image.GetDimension(2) : 1,
               format.GetSamplesPerPixel(),
               format.GetBitsAllocated() / 8U,
               false,
               static_cast<char *>(std::malloc(size))};
    if (!pixels->bytes)
      return vk_fail_host_memory(error);
    if (size != pixels->width * pixels->height * pixels->frames * pixels->samples *
                    pixels->sample_size ||
        !image.GetBuffer(pixels->bytes))
      return vk_fail(error, "its pixels are damaged, or in a form that GDCM cannot decode");
    pixels->is_planar = image.GetPlanarConfiguration() == 1;
    return true;
  });
}
