-- What the tests of the command line share.
local t = require("harness")

local recordings = {}

-- One column of a table in the scratch folder's profile, as an array of texts.
function recordings.column(table_name, column, options)
  local body = "for _, value in profile.tables.%s:rows(%q) do print(value) end"
  return t.query(body:format(table_name, column), options)
end

function recordings.runs(options)
  return #recordings.column("runs", "arch", options)
end

function recordings.needs_perf()
  local result = t.shell("luacpi record --collect samples --sampler perf -o trial -- true")
  if result.status ~= 0 and result.err:find("perf_event") then
    t.skip("perf_event_open is refused")
  end
end

-- The command must exit with `status`, and say just one line, which has each of the parts.
function recordings.refused(command, status, ...)
  local result = t.shell(command)
  t.equal(result.status, status, command .. "\n" .. result.err)
  t.equal(result.out, "", command)
  assert(result.err:match("^luacpi: [^\n]+\n$"), "not one message: " .. result.err)
  for _, part in ipairs({ ... }) do
    t.contains(result.err, part, command)
  end
end

-- Runs a command on a terminal, and gives its result. The rest are pairs of a text to await and a
-- text to type.
function recordings.on_terminal(rows, command, ...)
  local words = { t.program("on_terminal"), rows }
  for _, word in ipairs({ command, ... }) do
    words[#words + 1] = t.quote(word)
  end
  return t.shell(table.concat(words, " "), 30)
end

return recordings
