#include "read.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <gdcmDicts.h>
#include <gdcmGlobal.h>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmSequenceOfItems.h>

namespace {

const gdcm::Tag PIXELS(0x7fe0, 0x0010), FLOATS(0x7fe0, 0x0008), DOUBLES(0x7fe0, 0x0009);
const gdcm::Tag SAMPLES(0x28, 0x02), PLANAR(0x28, 0x06), FRAMES(0x28, 0x08);
const gdcm::Tag ROWS(0x28, 0x10), COLUMNS(0x28, 0x11), BITS(0x28, 0x100);

// GDCM pads pixels that are cut short, and calls that success. Only its look for one more tag may
// meet the end of the file.
struct watched_file : std::filebuf {
  bool is_cut_short = false;

  explicit watched_file(const char *path) {
    if (!open(path, std::ios::in | std::ios::binary))
      throw problem{std::strerror(errno)};
  }

  std::streamsize xsgetn(char *to, std::streamsize wanted) override {
    std::streamsize got = std::filebuf::xsgetn(to, wanted);
    is_cut_short |= got < wanted && (got > 0 || wanted != sizeof(gdcm::Tag));
    return got;
  }
};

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

// Returns the surplus.
size_t check_length(size_t promised, size_t held) {
  if (held < promised)
    throw problem{"its header is wrong: that promises " + std::to_string(promised) +
                  " bytes of pixels, but it has " + std::to_string(held)};
  return held - promised;
}

std::string bytes_of(const gdcm::DataSet &elements, const gdcm::Tag &tag) {
  const gdcm::ByteValue *value = elements.GetDataElement(tag).GetByteValue();
  return value ? std::string(value->GetPointer(), value->GetLength()) : "";
}

size_t short_of(const gdcm::DataSet &elements, const gdcm::Tag &tag) {
  uint16_t value = 0;
  bytes_of(elements, tag).copy(reinterpret_cast<char *>(&value), sizeof value);
  return value;
}

size_t count_samples(const vk_dicom_layout &layout) {
  return layout.width * layout.height * layout.frames * layout.samples;
}

void reverse_each(std::string &bytes, size_t size) {
  for (size_t at = 0; at + size <= bytes.size(); at += size)
    std::reverse(&bytes[at], &bytes[at + size]);
}

// The lowest bit is the first, and neither rows nor frames are padded.
std::string widen_bits(const std::string &packed, size_t count) {
  std::string wide(count, '\0');
  for (size_t i = 0; i < count; i++)
    wide[i] = static_cast<char>(packed[i / 8] >> i % 8 & 1);
  return wide;
}

vk_dicom_layout stated_layout(const gdcm::DataSet &elements) {
  return {short_of(elements, COLUMNS),
          short_of(elements, ROWS),
          std::max(std::strtoul(bytes_of(elements, FRAMES).c_str(), nullptr, 10), 1UL),
          std::max<size_t>(short_of(elements, SAMPLES), 1),
          (short_of(elements, BITS) + 7) / 8,
          short_of(elements, PLANAR) == 1};
}

// Uncompressed bits, floats and wide big-endian integers, which GDCM's images lack or scramble.
std::string take_as_stored(const gdcm::DataSet &elements, const gdcm::Tag &tag, bool is_big_endian,
                           vk_dicom_layout &layout) {
  size_t bits = short_of(elements, BITS);
  layout = stated_layout(elements);
  std::string bytes = bytes_of(elements, tag);
  layout.surplus = check_length((count_samples(layout) * bits + 7) / 8, bytes.size());
  if (bits == 1)
    return widen_bits(bytes, count_samples(layout));
  if (is_big_endian && tag == PIXELS) {
    if (elements.GetDataElement(tag).GetVR() == gdcm::VR::OW)
      reverse_each(bytes, 2); // undoes GDCM's swap
    reverse_each(bytes, layout.sample_size);
  }
  return bytes;
}

// A code n is followed by n + 1 bytes or, if it is negative, by one that stands for 1 - n.
std::string unpack_runs(std::string_view runs, size_t count) {
  std::string bytes;
  for (size_t at = 0; bytes.size() < count;) {
    if (at + 1 >= runs.size())
      throw problem(DAMAGED);
    int code = static_cast<signed char>(runs[at++]);
    if (code >= 0) {
      bytes += runs.substr(at, static_cast<size_t>(code) + 1);
      at += static_cast<size_t>(code) + 1;
    } else if (code > -128) {
      bytes.append(static_cast<size_t>(1 - code), runs[at++]);
    }
  }
  return bytes;
}

// A frame starts with the number of its segments and their offsets. There is one for each byte of
// each sample, with the highest byte first.
std::string unpack_frame(std::string_view frame, const vk_dicom_layout &layout) {
  uint32_t header[16] = {};
  frame.copy(reinterpret_cast<char *>(header), sizeof header);
  size_t area = layout.width * layout.height, size = layout.sample_size, count = header[0];
  if (count != layout.samples * size || count >= std::size(header))
    throw problem(DAMAGED);
  std::string planes(count * area, '\0');
  for (size_t s = 0; s < count; s++) {
    size_t start = header[s + 1], end = s + 1 < count ? header[s + 2] : frame.size();
    if (start > end || end > frame.size())
      throw problem(DAMAGED);
    std::string bytes = unpack_runs(frame.substr(start, end - start), area);
    for (size_t i = 0; i < area; i++)
      planes[(s / size * area + i) * size + size - 1 - s % size] = bytes[i];
  }
  return planes;
}

// RLE colours of more than 8 bits, which GDCM scrambles.
std::string unpack_colours(const gdcm::DataSet &elements, vk_dicom_layout &layout) {
  layout = stated_layout(elements);
  layout.is_planar = true;
  const gdcm::SequenceOfFragments *frames =
      elements.GetDataElement(PIXELS).GetSequenceOfFragments();
  std::string bytes;
  for (size_t i = 0; i < layout.frames; i++) {
    const gdcm::ByteValue *frame = frames && i < frames->GetNumberOfFragments()
                                       ? frames->GetFragment(i).GetByteValue()
                                       : nullptr;
    if (!frame)
      throw problem(DAMAGED);
    bytes += unpack_frame({frame->GetPointer(), frame->GetLength()}, layout);
  }
  return bytes;
}

std::string decode(const gdcm::Pixmap &image, vk_dicom_layout &layout) {
  const gdcm::PixelFormat &format = image.GetPixelFormat();
  const gdcm::ByteValue *stored = image.GetDataElement().GetByteValue();
  size_t size = image.GetBufferLength();
  bool is_subsampled =
      image.GetPhotometricInterpretation() == gdcm::PhotometricInterpretation::YBR_FULL_422;
  layout = {image.GetColumns(), image.GetRows(),
            image.GetNumberOfDimensions() > 2 ? image.GetDimension(2) : 1,
            format.GetSamplesPerPixel(), format.GetBitsAllocated() / 8U};
  if (stored)
    layout.surplus = check_length(is_subsampled ? size / 3 * 2 : size, stored->GetLength());
  std::string bytes(size, '\0');
  if (size != count_samples(layout) * layout.sample_size || !image.GetBuffer(bytes.data()))
    throw problem{"its pixels are damaged, or in a form that GDCM cannot decode"};
  layout.is_planar = image.GetPlanarConfiguration() == 1;
  return bytes;
}

// Returns the tag under which the file has its pixels.
gdcm::Tag read_header(const char *path, gdcm::Reader &reader) {
  watched_file file(path);
  std::istream stream(&file);
  reader.SetStream(stream);
  if (!reader.ReadUpToTag(PIXELS, {PIXELS}) || file.is_cut_short)
    throw problem(DAMAGED);
  const gdcm::DataSet &elements = reader.GetFile().GetDataSet();
  return elements.FindDataElement(FLOATS)    ? FLOATS
         : elements.FindDataElement(DOUBLES) ? DOUBLES
                                             : PIXELS;
}

void read_whole(const char *path, gdcm::Reader &reader) {
  watched_file file(path);
  std::istream stream(&file);
  reader.SetStream(stream);
  if (!reader.Read() ||
      (file.is_cut_short && !reader.GetFile().GetHeader().GetDataSetTransferSyntax().IsEncoded()))
    throw problem(DAMAGED);
}

} // namespace

std::string read_elements(const char *path) {
  gdcm::Reader reader;
  gdcm::Tag tag = read_header(path, reader);
  std::string pairs;
  flatten(reader.GetFile().GetHeader(), "", pairs);
  flatten(reader.GetFile().GetDataSet(), "", pairs);
  if (tag != PIXELS) {
    append(pairs, "floats", 6);
    append(pairs, "", 0);
  }
  return pairs;
}

// A Pixmap, unlike an Image, has no geometry, on whose oddities GDCM would fail.
std::string read_pixels(const char *path, vk_dicom_layout &layout) {
  gdcm::Reader header;
  gdcm::Tag tag = read_header(path, header);
  size_t bits = short_of(header.GetFile().GetDataSet(), BITS);
  gdcm::TransferSyntax syntax = header.GetFile().GetHeader().GetDataSetTransferSyntax();
  bool is_big_endian = syntax == gdcm::TransferSyntax::ExplicitVRBigEndian;
  if (syntax == gdcm::TransferSyntax::RLELossless && bits > 8 &&
      short_of(header.GetFile().GetDataSet(), SAMPLES) > 1) {
    gdcm::Reader reader;
    read_whole(path, reader);
    return unpack_colours(reader.GetFile().GetDataSet(), layout);
  }
  if (tag != PIXELS || bits == 1 || (is_big_endian && bits > 16)) {
    gdcm::Reader reader;
    read_whole(path, reader);
    return take_as_stored(reader.GetFile().GetDataSet(), tag, is_big_endian, layout);
  }
  gdcm::PixmapReader reader;
  read_whole(path, reader);
  return decode(reader.GetPixmap(), layout);
}
