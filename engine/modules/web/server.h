// HTTP on loopback, through libmicrohttpd. Each connection has a thread, which refuses what the
// guard does, and otherwise waits until the one thread that calls these functions has answered.
#pragma once

#include "base/error.h"
#include "modules/web/guard.h"

#include <microhttpd.h>

typedef struct vk_web_server vk_web_server;

// It lasts until it is answered.
typedef struct {
  int64_t id;
  const char *name;
  struct MHD_Connection *connection;
} vk_web_request;

// NULL on failure, with errno at EADDRINUSE if the port is taken. Port 0 means any.
vk_web_server *vk_web_listen(uint16_t port, vk_error *error);
void vk_web_close(vk_web_server *server);

uint16_t vk_web_port(const vk_web_server *server);
const char *vk_web_token(const vk_web_server *server);
int vk_web_descriptor(const vk_web_server *server); // readable while a request is not yet taken

const vk_web_request *vk_web_take(vk_web_server *server); // the oldest new one, or NULL
bool vk_web_is_open(vk_web_server *server, int64_t id);   // whether its client still waits

// It copies the body. False if no such request waits.
bool vk_web_answer(vk_web_server *server, int64_t id, unsigned status, const char *type,
                   const char *body, size_t size);
