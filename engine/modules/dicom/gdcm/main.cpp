// The program voxkiln-gdcm, which answers the DICOM module's questions.
#include "read.h"

#include <cstdio>
#include <gdcmTrace.h>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <thread>
#include <unistd.h>

namespace {

constexpr int SOCKET = STDIN_FILENO;

bool say(const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t sent = send(SOCKET, static_cast<const char *>(bytes) + done, size - done, MSG_NOSIGNAL);
    if (sent < 0)
      return false;
    done += static_cast<size_t>(sent);
  }
  return true;
}

bool reply(const vk_dicom_question &question) {
  vk_dicom_answer answer{true};
  std::string bytes;
  try {
    bytes = question.wanted == VK_DICOM_ELEMENTS ? read_elements(question.path)
                                                 : read_pixels(question.path, answer.layout);
    answer.is_problem = false;
  } catch (const problem &found) {
    bytes = found.message;
  } catch (const std::bad_alloc &) {
    bytes = "it is damaged, or needs more host memory than there is";
  } catch (...) {
    bytes = DAMAGED.message;
  }
  answer.size = bytes.size();
  return say(&answer, sizeof answer) && say(bytes.data(), bytes.size());
}

// Even while GDCM is busy, or stuck.
void end_with_socket() {
  pollfd socket{SOCKET, POLLRDHUP};
  while (poll(&socket, 1, -1) <= 0) {
  }
  _exit(0);
}

// A pipe or a lock of the host's would be held open.
void close_inherited_files() {
  const int usual_limit = 1024;
  for (int fd = STDERR_FILENO + 1; fd < usual_limit; fd++)
    close(fd);
}

// A slice's buffers would go back to the system after each file, and be faulted in for the next.
// And one that fits the socket is sent without waiting for the other side.
void make_room() {
  const int bytes = 1 << 24;
  mallopt(M_MMAP_THRESHOLD, bytes);
  mallopt(M_TRIM_THRESHOLD, 2 * bytes);
  setsockopt(SOCKET, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
}

} // namespace

int main() {
  if (!say("", 1)) {
    std::fputs("voxkiln-gdcm works. It is a part of Voxkiln, which starts it.\n", stderr);
    return 2;
  }
  close_inherited_files();
  make_room();
  prctl(PR_SET_DUMPABLE, 0); // a failed assertion leaves no core file
  gdcm::Trace::WarningOff();
  gdcm::Trace::ErrorOff();
  std::thread(end_with_socket).detach();
  vk_dicom_question question;
  while (recv(SOCKET, &question, sizeof question, MSG_WAITALL) == sizeof question &&
         reply(question)) {
  }
  _exit(0);
}
