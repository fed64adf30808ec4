-- Tab in the shells.
local engine = require("support.engine")
local open_terminal = require("support.terminal")
local t = require("support.testing")

local function answer(line)
  local output = engine.run(0, { "completion", "--line", "voxkiln " .. line, VOXKILN_PATH = "ops" })
  return (output:gsub("\t[^\n]*", ""):gsub("^words\n", ""):gsub("\n$", ""):gsub("\n", " "))
end

engine.plain("the program says what may follow", function()
  t.write("scan.tif", "")
  for line, expected in pairs({
    ["h_m"] = "h_maxima h_minima",
    ["--quiet --device cpu doc"] = "doctor",
    ["kern"] = "",
    ["help kern"] = "kernel",
    ["--no"] = "--no-compile",
    ["--device=e"] = "--device=emulate",
    ["--record "] = "files",
    ["cache c"] = "clear",
    ["doctor "] = "",
    ["precompile --ar"] = "--arch",
    ["run a.lua --"] = "files",
    ["h_maxima "] = "files",
    ["h_maxima s"] = "files",
    ["h_maxima 'a b' c\\ d "] = "connectivity= h= mask=",
    ["h_maxima a --h 3 b mask=m "] = "connectivity=",
    ["h_maxima a b comp"] = "compress=",
    ["h_maxima a b mask="] = "files",
    ["h_maxima a b mask.ch"] = "mask.channel=",
    ["h_maxima a b h="] = "",
    ["erode a b shape="] = "shape=ball shape=box",
    ["erode a b --shape ba"] = "ball",
    ["astype a b dtype=f"] = "dtype=f32 dtype=f64",
    ["fbp a b geometry="] = "geometry=cone geometry=parallel",
    ["fbp a b geometry=cone geometry.pit"] = "geometry.pitch=",
    ["opacity a b transfer=bo"] = "transfer=bone",
    ["info scan.tif ch"] = "channel=",
  }) do
    t.equal(answer(line), expected, line)
  end
  t.contains(engine.run(2, { "completion", "bsh" }), "did you mean bash?")
end)

local STARTS = {
  bash = { "bash --norc --noprofile", "source <(voxkiln completion bash)" },
  zsh = { "zsh -f", "autoload compinit; compinit -u -D; source <(voxkiln completion zsh)" },
  fish = {
    "fish --no-config",
    "set fish_autosuggestion_enabled 0; voxkiln completion fish | source",
  },
}

for shell, start in pairs(STARTS) do
  engine.plain(shell .. " completes commands, options, choices and files", function()
    if t.shell("command -v " .. shell) ~= 0 then
      t.skip(shell .. " is not installed")
    end
    t.write("my scan.tif", "")
    t.write(
      "ops/odd.lua",
      [[
      require("voxkiln").operation{name="odd", summary="$(touch ran): `touch ran`", inputs={},
        options={how={choices={"plain", "$(touch ran)"}}}, run=print}
    ]]
    )
    t.shell(
      ("cd %s && mkdir bin && ln -s %s bin/voxkiln"):format(t.quote(t.path()), t.quote(t.program))
    )
    local setting = "cd %s && HOME=$PWD PATH=$PWD/bin:$PATH VOXKILN_PATH=ops LC_ALL=C.UTF-8 exec %s"
    local terminal <close> = open_terminal(setting:format(t.quote(t.path()), start[1]))
    terminal:expect("%S")
    terminal:press(start[2] .. "; echo ready'!'", "Enter")
    terminal:expect("\nready!\n.")
    for _, case in ipairs({
      { { "h_max", "my" }, "h_maxima my\\ scan.tif" },
      { { "erode a b shap", "ba", "--no-c" }, "erode a b shape=ball --no-compile" },
      { { "h_maxima a b mask=my" }, "h_maxima a b mask=my\\ scan.tif" },
      { { "--device em", "od", "ho", "" }, "--device emulate odd how=plain" },
    }) do
      terminal:press("C-u", "C-l", "voxkiln ")
      for _, keys in ipairs(case[1]) do
        terminal:press("--", keys, "Tab")
      end
      terminal:expect("voxkiln " .. case[2]:gsub("%p", "%%%0") .. "$")
    end
    assert(not io.open(t.path("ran")), "the shell ran a declaration's text")
  end)
end
