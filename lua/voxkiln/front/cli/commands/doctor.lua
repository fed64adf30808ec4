local arguments = require("voxkiln.front.cli.arguments")

---@type Command
return {
  usage = { { "doctor", "check this machine, and say how to mend what is wrong" } },
  run = function(words)
    if words[1] then
      arguments.misuse("doctor takes no arguments")
    end
    local problems = 0
    require("voxkiln.front.cli.checkup")(function(finding)
      local indent = "\n" .. (" "):rep(19)
      local text = finding.text:gsub("%s+$", ""):gsub("\n", indent)
      local fix = finding.fix and indent .. "fix: " .. finding.fix or ""
      print(("%-8s %-9s %s%s"):format(finding.verdict, finding.topic, text, fix))
      io.stdout:flush()
      problems = problems + (finding.verdict == "PROBLEM" and 1 or 0)
    end)
    print(
      problems == 0 and "\nVoxkiln is ready."
      or ("\n%d problem%s."):format(problems, problems == 1 and "" or "s"))
    return problems == 0 and 0 or 1
  end,
}
