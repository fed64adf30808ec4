// Templates, and compiling them without a device.
#include "bind/template.h"

#include "kernel/kernel.h"

#include <stdio.h>
#include <stdlib.h>

#define TEMPLATE "voxkiln.template"

static int template_load(lua_State *L) {
  char library[PATH_MAX + 16];
  snprintf(library, sizeof library, "%s/include", vk_lua_engine(L)->templates);
  vk_source_request request = {
      .name = luaL_checkstring(L, 1),
      .text = luaL_optstring(L, 2, NULL),
      .folder = luaL_optstring(L, 3, NULL),
      .library = library,
  };
  vk_error error;
  vk_template *template = vk_lua_push_object(L, TEMPLATE, sizeof *template);
  vk_lua_check(L, vk_template_load(template, request, &error), &error);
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
  lua_pushlstring(L, (const char *)&check_template(L, 1)->source.hash, sizeof(vk_hash));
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
