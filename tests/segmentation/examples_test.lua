local t = require("support.testing")
local vox = require("voxkiln")

local function run(name, ...)
  local command = t.command({ "run", ("%s/examples/%s.lua"):format(t.root, name), ... })
  return t.shell(("cd %s && %s"):format(t.quote(t.path()), command))
end

local function output_of(...)
  local status, output = run(...)
  t.equal(status, 0, output)
  return output
end

-- The numbers of one column, in a file whose text has no comma.
local function column(file, name)
  local place, numbers = nil, {}
  for line in io.lines(t.path(file)) do
    local k = 0
    for field in line:gmatch("[^,]*") do
      k = k + 1
      numbers[#numbers + 1] = k == place and tonumber(field) or nil
      place = field == name and k or place
    end
  end
  return numbers
end

t.scan("pores.lua parts the bubbles of its foam", function()
  t.contains(output_of("pores"), "65 connected pores", "125 pore bodies")
  t.equal(#column("foam_pores.csv", "volume"), 125)
  local total = 0
  for _, share in ipairs(column("foam_sizes.csv", "share")) do
    total = total + share
  end
  t.near(total, 1, 1e-12)
  t.contains(t.read(t.path("foam_pores.png")), "PNG")
end)

-- It takes minutes under emulate, where the foam runs the same script.
if vox.device().kind ~= "emulate" then
  t.large("pores.lua gives the published porosity of Berea sandstone", function()
    local output = output_of("pores", t.data("volumes/berea.tif"))
    t.contains(output, "porosity 0.196453", "2741 connected pores; the largest has 12494082")
  end)
end

t.scan("nuclei.lua parts each pair of its stacks, and measures the other channel", function()
  t.contains(output_of("nuclei"), "made 1: 2 nuclei", "made 3: 6 nuclei", "wrote 12 nuclei")
  local means = column("nuclei.csv", "mean")
  for i, volume in ipairs(column("nuclei.csv", "volume")) do
    t.near(volume / (math.pi / 6 * 1000), 1, 0.1)
    t.near(means[i], i % 2 == 1 and 40 or 80, 1)
  end
end)

t.scan("nuclei.lua takes a folder of stacks with one channel or two", function()
  t.write("in/b.tif", t.read(t.data("formats/tiff/gen_imagej_2channels.tif")))
  t.write("in/a.TIF", t.read(t.data("volumes/nuclei.tif")))
  t.write("in/notes.txt", "not a stack")
  local output = output_of("nuclei", "in")
  t.contains(output, "in/a.TIF: ", "in/b.tif: ")
  t.equal(#column("nuclei.csv", "mean"), tonumber(output:match("wrote (%d+)")))
  t.contains(select(2, run("nuclei", "nowhere")), "there is no TIFF stack at nowhere")
end)
