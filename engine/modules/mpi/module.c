// The Lua module voxkiln.mpi, which lua/types/stream.lua describes. Only the thread that runs Lua
// calls MPI. Its default error handler stays, so a failed call ends the job with its message.
#include "base/interrupt.h"
#include "base/progress.h"
#include "bind/bind.h"
#include "device/cpu/cpu.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIECE = 1 << 30 }; // a count is an int

static int rank, size;
static bool is_stuck; // a call was left unfinished, so no other may follow

static int start(lua_State *L) {
  int provided, place, neighbours;
  MPI_Comm machine;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &place);
  MPI_Comm_size(machine, &neighbours);
  MPI_Comm_free(&machine);
  vk_cpu_share(neighbours);
  setenv("VOXKILN_MPI", "0", true); // a program that the script starts is not a rank
  const int results[] = {rank, size, place};
  for (int i = 0; i < VK_COUNT(results); i++)
    lua_pushinteger(L, results[i]);
  return VK_COUNT(results);
}

// MPI_Wait would spin on a core that a working rank needs, and would not hear a signal.
static bool wait_for(lua_State *L, MPI_Request *request, double patience) {
  const double spin_seconds = 1e-3, started = vk_seconds();
  vk_error error;
  is_stuck = true;
  for (int is_done = 0; MPI_Test(request, &is_done, MPI_STATUS_IGNORE), !is_done;) {
    vk_lua_check(L, vk_keep_going(&error), &error);
    if (vk_seconds() - started > patience)
      return false;
    if (vk_seconds() - started > spin_seconds)
      usleep(200);
  }
  is_stuck = false;
  return true;
}

static void push_text_of(lua_State *L, int sender, const char *own, size_t length) {
  luaL_Buffer buffer;
  char *text = luaL_buffinitsize(L, &buffer, length);
  if (sender == rank)
    memcpy(text, own, length);
  for (size_t done = 0; done < length; done += PIECE)
    MPI_Bcast(text + done, length - done < PIECE ? (int)(length - done) : PIECE, MPI_BYTE, sender,
              MPI_COMM_WORLD);
  luaL_pushresultsize(&buffer, length);
}

// The lengths go first, and that is where ranks wait for one another.
static int exchange(lua_State *L) {
  static uint64_t own_length, *lengths; // MPI keeps them if the wait is given up
  size_t length;
  const char *own = luaL_checklstring(L, 1, &length);
  double patience = luaL_optnumber(L, 2, INFINITY);
  if (is_stuck)
    return 0;
  if (!lengths && !(lengths = calloc((size_t)size, sizeof *lengths)))
    vk_lua_fail(L, "out of host memory");
  own_length = length;
  MPI_Request request;
  MPI_Iallgather(&own_length, 1, MPI_UINT64_T, lengths, 1, MPI_UINT64_T, MPI_COMM_WORLD, &request);
  if (!wait_for(L, &request, patience))
    return 0;
  lua_createtable(L, size, 0);
  for (int sender = 0; sender < size; sender++) {
    push_text_of(L, sender, own, lengths[sender]);
    lua_rawseti(L, -2, sender + 1);
  }
  return 1;
}

// An empty message to every other rank, each of which must take it later.
static int alert(lua_State *L) {
  for (int other = 0; other < size; other++) {
    MPI_Request request;
    MPI_Isend(NULL, 0, MPI_BYTE, other == rank ? MPI_PROC_NULL : other, 0, MPI_COMM_WORLD,
              &request);
    MPI_Request_free(&request);
  }
  return 0;
}

static int is_alerted(lua_State *L) {
  int has_come;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
  lua_pushboolean(L, has_come);
  return 1;
}

static int take_alert(lua_State *L) {
  MPI_Recv(NULL, 0, MPI_BYTE, (int)luaL_checkinteger(L, 1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return 0;
}

static int finish(lua_State *L) {
  MPI_Finalize();
  return 0;
}

int luaopen_voxkiln_mpi(lua_State *L) {
  static const luaL_Reg functions[] = {{"start", start},
                                       {"exchange", exchange},
                                       {"alert", alert},
                                       {"is_alerted", is_alerted},
                                       {"take_alert", take_alert},
                                       {"finish", finish},
                                       {NULL, NULL}};
  luaL_newlib(L, functions);
  return 1;
}
