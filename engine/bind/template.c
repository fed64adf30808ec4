// Templates, and compiling them without a device.
#include "bind/template.h"

#include "kernel/kernel.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TEMPLATE "voxkiln.template"

// Our own headers come after the user's, but before a Toolkit's that the user names, as they stand
// in for some of those.
static bool is_toolkit(lua_State *L, const char *folder) {
  return access(lua_pushfstring(L, "%s/cuda_runtime.h", folder), F_OK) == 0 ||
         access(lua_pushfstring(L, "%s/cub/cub.cuh", folder), F_OK) == 0;
}

// The folders of the list at `index`, and ours. They live on the stack.
static const char **push_folders(lua_State *L, int index) {
  static const char *const own[] = {"include", "toolkit", "standard"};
  int given = lua_isnoneornil(L, index) ? 0 : (int)luaL_len(L, index), count = 0;
  luaL_checkstack(L, 6 * given + 8, "too many include folders");
  const char **folders =
      (const char **)lua_newuserdatauv(L, ((size_t)given + VK_COUNT(own) + 1) * sizeof *folders, 0);
  for (int last = 0; last <= 1; last++) {
    for (int i = 0; last && i < VK_COUNT(own); i++)
      folders[count++] = lua_pushfstring(L, "%s/%s", vk_lua_engine(L)->templates, own[i]);
    for (int i = 1; i <= given; i++) {
      lua_geti(L, index, i);
      const char *folder = luaL_checkstring(L, -1);
      if (is_toolkit(L, folder) == last)
        folders[count++] = folder;
    }
  }
  folders[count] = NULL;
  return folders;
}

// Takes (name, text, folder, preamble, folders, options), the last with a NUL after each.
static int template_load(lua_State *L) {
  lua_settop(L, 6);
  size_t size;
  const char *options = luaL_optlstring(L, 6, "", &size);
  if (size >= VK_MAX_OPTIONS)
    vk_lua_fail(L, "the compiler's options may take %d bytes in all", VK_MAX_OPTIONS - 1);
  vk_source_request request = {
      .name = luaL_checkstring(L, 1),
      .text = luaL_optstring(L, 2, NULL),
      .folder = luaL_optstring(L, 3, NULL),
      .preamble = luaL_optstring(L, 4, NULL),
      .folders = push_folders(L, 5),
  };
  vk_error error;
  vk_template *template = vk_lua_push_object(L, TEMPLATE, sizeof *template);
  vk_lua_check(L, vk_template_load(template, request, &error), &error);
  memcpy(template->options.more, options, size);
  return 1;
}

static int template_free(lua_State *L) {
  vk_template_free(luaL_checkudata(L, 1, TEMPLATE));
  return 0;
}

static const vk_template *check_template(lua_State *L, int index) {
  const vk_template *template = luaL_checkudata(L, index, TEMPLATE);
  luaL_argcheck(L, template->source.name, index, "a closed template");
  return template;
}

static void set_span(lua_State *L, const char *key, vk_span text) {
  if (text.size == 0)
    return;
  lua_pushlstring(L, text.start, text.size);
  lua_setfield(L, -2, key);
}

static int template_info(lua_State *L) {
  const vk_template *template = check_template(L, 1);
  lua_newtable(L);
  for (int i = 0; i < template->parameter_count; i++) {
    const vk_parameter *parameter = &template->parameters[i];
    lua_newtable(L);
    set_span(L, "name", vk_span_of(parameter->name));
    set_span(L, "type", vk_span_of(vk_parameter_type_name(parameter->type)));
    set_span(L, "choices", parameter->choices);
    set_span(L, "default", vk_span_of(parameter->default_value));
    lua_pushboolean(L, parameter->is_late);
    lua_setfield(L, -2, "late");
    lua_rawseti(L, -2, i + 1);
  }
  lua_newtable(L);
  for (int i = 0; i < template->precompile_count; i++) {
    lua_pushlstring(L, template->precompiles[i].start, template->precompiles[i].size);
    lua_rawseti(L, -2, i + 1);
  }
  return 2;
}

static int template_hash(lua_State *L) {
  const vk_template *template = check_template(L, 1);
  vk_hash hash = vk_hash_add(template->source.hash, template->options.more, VK_MAX_OPTIONS);
  lua_pushlstring(L, (const char *)&hash, sizeof hash);
  return 1;
}

void vk_lua_check_variant(lua_State *L, int index, vk_variant *variant) {
  vk_error error;
  vk_variant_start(variant, check_template(L, index));
  luaL_checktype(L, index + 1, LUA_TTABLE);
  for (lua_pushnil(L); lua_next(L, index + 1); lua_pop(L, 1)) {
    if (lua_type(L, -2) != LUA_TSTRING)
      vk_lua_fail(L, "params must be named, as in {NDIM=64}");
    const char *name = lua_tostring(L, -2);
    vk_value value = {0};
    if (lua_type(L, -1) == LUA_TSTRING)
      value.string = lua_tostring(L, -1);
    else if (!vk_lua_to_number(L, -1, &value.number))
      vk_lua_fail(L, "the parameter %s must be a number or a string, not %s", name,
                  vk_lua_describe(L, -1));
    vk_lua_check(L, vk_variant_set(variant, name, value, &error), &error);
  }
  vk_lua_check(L, vk_variant_finish(variant, &error), &error);
}

// Reads (template, params, literal, entry, target) from `index` on.
static vk_recipe check_recipe(lua_State *L, int index, vk_variant *variant) {
  vk_error error;
  vk_lua_check_variant(L, index, variant);
  bool is_literal = lua_toboolean(L, index + 2) || variant->late_count == 0;
  vk_recipe recipe = {variant,
                      is_literal ? VK_LITERAL : VK_AT_LAUNCH,
                      luaL_optstring(L, index + 3, ""),
                      {VK_CPU, 0}};
  bool ok = (!is_literal || vk_variant_check_late(variant, &error)) &&
            vk_check_entry(recipe.instance, &error) &&
            vk_target_parse(luaL_optstring(L, index + 4, "cpu"), &recipe.target, &error);
  vk_lua_check(L, ok, &error);
  return recipe;
}

static int template_fill(lua_State *L) {
  vk_variant variant;
  vk_recipe recipe = check_recipe(L, 1, &variant);
  vk_text text = {0};
  vk_error error;
  vk_variant_fill(&variant, recipe.filling, variant.template->source.own.data, &text);
  bool ok = vk_text_check(&text, &error);
  lua_pushlstring(L, text.data, text.size);
  vk_text_free(&text);
  vk_lua_check(L, ok, &error);
  return 1;
}

static int template_ptx(lua_State *L) {
  vk_variant variant;
  vk_recipe recipe = check_recipe(L, 1, &variant);
  vk_entry entry;
  vk_error error;
  vk_lua_check(L, vk_fetch_or_build(vk_lua_engine(L), recipe, &entry, &error), &error);
  lua_pushlstring(L, entry.image.ptx.data, entry.image.ptx.size);
  vk_entry_free(&entry);
  return 1;
}

// Takes a list of recipes, each a list as check_recipe reads it. Returns the failures by index.
static int precompile(lua_State *L) {
  int count = (int)luaL_len(L, 1), jobs = (int)luaL_checkinteger(L, 2);
  lua_settop(L, 2);
  vk_variant *variants = lua_newuserdatauv(L, (size_t)count * sizeof *variants, 0);
  vk_recipe *recipes = lua_newuserdatauv(L, (size_t)count * sizeof *recipes, 0);
  char **failures = (char **)lua_newuserdatauv(L, (size_t)count * sizeof *failures, 0);
  int top = lua_gettop(L);
  for (int i = 0; i < count; i++, lua_settop(L, top)) {
    lua_geti(L, 1, i + 1);
    for (int field = 1; field <= 5; field++)
      lua_geti(L, top + 1, field);
    recipes[i] = check_recipe(L, top + 2, &variants[i]);
    failures[i] = NULL;
  }
  vk_error error;
  bool ok = vk_precompile(vk_lua_engine(L), recipes, count, jobs, failures, &error);
  lua_newtable(L);
  for (int i = 0; i < count; i++) {
    lua_pushstring(L, failures[i]);
    lua_rawseti(L, -2, i + 1);
    free(failures[i]);
  }
  vk_lua_check(L, ok, &error);
  return 1;
}

void vk_bind_template(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"template_load", template_load},
      {"template_info", template_info},
      {"template_fill", template_fill},
      {"template_ptx", template_ptx},
      {"template_hash", template_hash},
      {"precompile", precompile},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  vk_lua_add_class(L, TEMPLATE, "Template", template_free);
}
