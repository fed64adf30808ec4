#include "modules/web/server.h"

#include "base/progress.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <unistd.h>

enum { MOST_WAITING = 64, MOST_CONNECTIONS = 128, IDLE_SECONDS = 30 };

static const char POLICY[] =
    "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'";

// On the stack of its connection's thread.
typedef struct waiter {
  vk_web_request request;
  struct waiter *next;
  bool is_taken, is_answered;
  unsigned status;
  struct MHD_Response *response;
} waiter;

struct vk_web_server {
  struct MHD_Daemon *daemon;
  char token[VK_TOKEN_LENGTH + 1];
  uint16_t port;
  int untaken; // an eventfd that counts them

  pthread_mutex_t lock; // of the rest
  pthread_cond_t answered;
  waiter *waiters; // oldest first
  int64_t last_id;
  vk_web_rate rate;
  bool is_closing;
};

static struct MHD_Response *new_response(const char *type, const char *body, size_t size) {
  struct MHD_Response *response =
      MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
  const char *headers[][2] = {
      {"Content-Type", type},
      {"Cache-Control", "no-store"},
      {"X-Content-Type-Options", "nosniff"},
      {"Referrer-Policy", "no-referrer"}, // the URL has the token
      {"Content-Security-Policy", POLICY},
      {"Cross-Origin-Resource-Policy", "same-origin"},
  };
  for (size_t i = 0; response && i < sizeof headers / sizeof *headers; i++)
    MHD_add_response_header(response, headers[i][0], headers[i][1]);
  return response;
}

static enum MHD_Result send_response(struct MHD_Connection *connection, unsigned status,
                                     struct MHD_Response *response) {
  if (!response)
    return MHD_NO;
  enum MHD_Result result = MHD_queue_response(connection, status, response);
  MHD_destroy_response(response);
  return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why) {
  return send_response(connection, status, new_response("text/plain", why, strlen(why)));
}

static enum MHD_Result count_argument(void *head, enum MHD_ValueKind kind, const char *key,
                                      size_t key_size, const char *value, size_t value_size) {
  ((vk_web_head *)head)->query_size += key_size + value_size + strlen("&=");
  ((vk_web_head *)head)->arguments++;
  return MHD_YES;
}

static const char *header(struct MHD_Connection *connection, const char *name) {
  return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static vk_web_head head_of(struct MHD_Connection *connection, const char *method,
                           const char *path) {
  const char *length = header(connection, "Content-Length");
  vk_web_head head = {method, path, header(connection, "Host"), header(connection, "Origin")};
  head.has_body = header(connection, "Transfer-Encoding") || (length && strcmp(length, "0") != 0);
  MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, count_argument, &head);
  return head;
}

// With the lock held, as are the next two. The link that leads to `id`, or the last one.
static waiter **link_to(vk_web_server *server, int64_t id) {
  waiter **link = &server->waiters;
  while (*link && (*link)->request.id != id)
    link = &(*link)->next;
  return link;
}

static bool has_room(vk_web_server *server) {
  int count = 0;
  for (const waiter *w = server->waiters; w; w = w->next)
    count++;
  return count < MOST_WAITING && vk_web_has_credit(&server->rate, vk_seconds());
}

static void wait_for_answer(vk_web_server *server, waiter *w) {
  w->request.id = ++server->last_id;
  *link_to(server, w->request.id) = w;
  eventfd_write(server->untaken, 1);
  while (!w->is_answered && !server->is_closing)
    pthread_cond_wait(&server->answered, &server->lock);
  if (!w->is_answered)
    *link_to(server, w->request.id) = w->next;
}

static enum MHD_Result serve(void *context, struct MHD_Connection *connection, const char *path,
                             const char *method, const char *version, const char *body,
                             size_t *body_size, void **is_known) {
  vk_web_server *server = context;
  vk_web_head head = head_of(connection, method, path);
  vk_web_verdict verdict = vk_web_judge(&head, server->token);
  if (verdict.status != MHD_HTTP_OK)
    return refuse(connection, verdict.status, verdict.text);
  // An answer in the first call, before any body is read, would end the connection.
  if (!*is_known) {
    *is_known = server;
    return MHD_YES;
  }
  waiter w = {.request = {.name = verdict.text, .connection = connection}};
  pthread_mutex_lock(&server->lock);
  bool is_admitted = has_room(server);
  if (is_admitted)
    wait_for_answer(server, &w);
  pthread_mutex_unlock(&server->lock);
  if (!is_admitted)
    return refuse(connection, MHD_HTTP_TOO_MANY_REQUESTS, "There are too many requests.");
  if (!w.is_answered)
    return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "The viewer has closed.");
  return send_response(connection, w.status, w.response);
}

static bool make_token(char *token) {
  unsigned char bytes[VK_TOKEN_LENGTH / 2];
  if (getentropy(bytes, sizeof bytes) != 0)
    return false;
  for (size_t i = 0; i < sizeof bytes; i++)
    snprintf(token + 2 * i, 3, "%02x", bytes[i]);
  return true;
}

// The library would bind one itself, but not say why it failed.
static int open_socket(uint16_t *port) {
  struct sockaddr_in address = {AF_INET, htons(*port), {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), yes = 1;
  if (listener >= 0 && (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
                        bind(listener, (struct sockaddr *)&address, size) != 0 ||
                        listen(listener, MOST_CONNECTIONS) != 0 ||
                        getsockname(listener, (struct sockaddr *)&address, &size) != 0)) {
    close(listener);
    return -1;
  }
  *port = ntohs(address.sin_port);
  return listener;
}

// Its threads block all signals, so that Ctrl-C reaches a thread that waits for one.
static bool start_daemon(vk_web_server *server, int listener) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  server->daemon = MHD_start_daemon(
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
      serve, server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
      MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return server->daemon != NULL;
}

vk_web_server *vk_web_listen(uint16_t port, vk_error *error) {
  vk_web_server *server = malloc(sizeof *server);
  if (server)
    *server = (vk_web_server){.port = port,
                              .untaken = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .answered = PTHREAD_COND_INITIALIZER};
  bool is_ready = server && server->untaken >= 0 && make_token(server->token);
  int listener = is_ready ? open_socket(&server->port) : -1;
  if (listener >= 0 && start_daemon(server, listener))
    return server;
  int cause = errno;
  vk_error_set(error, VK_FAILED, "cannot listen on port %d: %s", port, strerror(cause));
  vk_web_close(server);
  errno = cause;
  return NULL;
}

void vk_web_close(vk_web_server *server) {
  if (!server)
    return;
  pthread_mutex_lock(&server->lock);
  server->is_closing = true;
  pthread_cond_broadcast(&server->answered);
  pthread_mutex_unlock(&server->lock);
  if (server->daemon)
    MHD_stop_daemon(server->daemon);
  if (server->untaken >= 0)
    close(server->untaken);
  free(server);
}

uint16_t vk_web_port(const vk_web_server *server) {
  return server->port;
}

const char *vk_web_token(const vk_web_server *server) {
  return server->token;
}

int vk_web_descriptor(const vk_web_server *server) {
  return server->untaken;
}

const vk_web_request *vk_web_take(vk_web_server *server) {
  pthread_mutex_lock(&server->lock);
  waiter *w = server->waiters;
  while (w && w->is_taken)
    w = w->next;
  if (w) {
    eventfd_t one;
    eventfd_read(server->untaken, &one);
    w->is_taken = true;
  }
  pthread_mutex_unlock(&server->lock);
  return w ? &w->request : NULL;
}

// Only the caller's thread ends the wait of one that is taken, so it stays valid without the lock.
static waiter *find_taken(vk_web_server *server, int64_t id) {
  pthread_mutex_lock(&server->lock);
  waiter *w = *link_to(server, id);
  pthread_mutex_unlock(&server->lock);
  return w && w->is_taken ? w : NULL;
}

bool vk_web_is_open(vk_web_server *server, int64_t id) {
  const waiter *w = find_taken(server, id);
  if (!w)
    return false;
  int client =
      MHD_get_connection_info(w->request.connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
  return poll(&(struct pollfd){client, POLLRDHUP}, 1, 0) <= 0;
}

bool vk_web_answer(vk_web_server *server, int64_t id, unsigned status, const char *type,
                   const char *body, size_t size) {
  waiter *w = find_taken(server, id);
  if (!w)
    return false;
  w->status = status;
  w->response = new_response(type, body, size);
  pthread_mutex_lock(&server->lock);
  *link_to(server, id) = w->next;
  w->is_answered = true;
  pthread_cond_broadcast(&server->answered);
  pthread_mutex_unlock(&server->lock);
  return true;
}
