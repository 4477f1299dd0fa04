-- Input from a terminal, and the progress line.
local t = require("harness")
local recordings = require("recordings")

local on_terminal = recordings.on_terminal
local reader = "luacpi record -q --twice -- " .. t.program("terminal_reader")

t.test("what is typed is edited, echoed once and replayed, however the program waits", function()
  for _, way in ipairs({ "read", "poll", "select", "epoll" }) do
    local result = on_terminal(24, "rm -f seen; " .. reader .. " " .. way, "ready? ", "hex\127y\n")
    t.equal(result.status, 0, way)
    t.equal(t.read("seen"), "[hey\n][hey\n]", way)
    t.equal(result.out, "ready? hex\b \by\r\n", way)
  end
end)

t.test("the program's terminal settings take effect, and are undone", function()
  local around = "stty -g >before; rm -f seen; %s %s; stty -g >after"
  for way, typed in pairs({ key = "k", secret = "hidden\n" }) do
    t.equal(on_terminal(24, around:format(reader, way), "ready? ", typed).out, "ready? ")
    t.equal(t.read("seen"), ("[" .. typed .. "]"):rep(2))
    t.equal(t.read("after"), t.read("before"))
  end
end)

t.test("lines and the end of file arrive one by one", function()
  local result = on_terminal(24, "luacpi record -q --twice -- sh -c 'cat >>seen; cat >>seen'",
    "", "one\ntwo\n\4three\n\4")
  t.equal(result.status, 0)
  t.equal(t.read("seen"), ("one\ntwo\nthree\n"):rep(2))
end)

t.test("typing ahead is left for the shell", function()
  local next_command = "; read -r line; echo $line >next"
  on_terminal(24, "luacpi record -q -- sleep 0.2" .. next_command, "", "ahead\n")
  t.equal(t.read("next"), "ahead\n")
  on_terminal(24, reader .. " read" .. next_command, "", "first\nsecond\n")
  t.equal({ t.read("seen"), t.read("next") }, { "[first\n][first\n]", "second\n" })
end)

t.test("a background job is neither stopped nor seen", function()
  local result = on_terminal(24, "set -m; luacpi record -- sleep 0.4 & wait $!", "", "typed\n")
  t.equal(result.status, 0)
  t.lacks(result.out, "luacpi:")
  t.equal(recordings.runs(), 2)
end)

t.test("a single run has the terminal itself", function()
  on_terminal(24, "tty >native; luacpi record --collect counts -- tty >profiled")
  t.equal(t.read("profiled"), t.read("native"))
end)

t.test("an interactive interpreter works, and does the same again", function()
  t.needs("lua5.4")
  local result = on_terminal(24, "luacpi record -q -- lua5.4",
    "> ", "6 * 7\n", "42", "", "> ", "os.exit(5)\n")
  t.equal(result.status, 5)
  t.equal(recordings.column("runs", "exit_status"), { "5", "5" })
end)

t.test("a shell that takes the foreground for itself and its jobs still gets input", function()
  local result = on_terminal(24, "PS1='ready? ' HISTFILE= luacpi record -q -- bash --norc",
    "ready? ", "tr a-z A-Z\n", "\n", "quiet\n", "QUIET", "\4", "ready? ", "exit 4\n")
  t.equal(result.status, 4)
end)

t.test("a pager keeps the keys that it reads from elsewhere, and its rerun ends", function()
  local pager = "luacpi record -q -- sh -c %s"
  local result = on_terminal(24, pager:format(t.quote(t.program("terminal_reader") .. " key <&2")),
    "ready? ", "k")
  t.equal({ result.status, t.read("seen") }, { 0, "[k]" })
  result = on_terminal(24, "luacpi record -q -- sh -c 'echo ready?; read x <&2; true'", "?", "\n")
  t.equal({ result.status, recordings.runs() }, { 0, 2 })
end)

t.test("keys reach a program that sets up its output and never waits", function()
  t.equal(on_terminal(24, reader .. " game", "ready? ", "k").status, 0)
  t.equal(t.read("seen"), "[k][k]")
end)

t.test("a program that uses /dev/tty is not run again", function()
  t.equal(on_terminal(24, "luacpi record -q -- sh -c 'echo once >/dev/tty'").out, "once\r\n")
  t.equal(on_terminal(24, "luacpi record -q -- bash -c 'echo once'").out, "once\r\n")
  t.equal(recordings.runs(), 2)
end)

-- Plays output on a model of a terminal. Returns the text that has scrolled off and is on the
-- screen, and whether the whole screen scrolls at the end.
local function play(output, rows)
  local lines, top, row, column, bottom, saved = {}, 0, 1, 1, rows, nil
  local function line()
    return lines[top + row] or ""
  end
  local function line_feed()
    if row == bottom then
      lines[top + rows + 1], lines[top + rows] = lines[top + rows], nil
      if bottom == rows then
        lines[top + rows], lines[top + rows + 1] = lines[top + rows + 1], nil
      end
      top = top + 1
    else
      row = row + 1
    end
  end
  local controls = {
    ["\r"] = function() column = 1 end,
    ["\n"] = line_feed,
    ["\27D"] = line_feed,
    ["\0277"] = function() saved = { row, column } end,
    ["\0278"] = function() row, column = table.unpack(saved) end,
    ["\27[A"] = function() row = row - 1 end,
    ["\27[K"] = function() lines[top + row] = line():sub(1, column - 1) end,
    ["\27[9999;1H"] = function() row, column = rows, 1 end,
    ["\27[r"] = function() bottom, row, column = rows, 1, 1 end,
    ["\27[1;" .. rows - 1 .. "r"] = function() bottom, row, column = rows - 1, 1, 1 end,
  }
  local position = 1
  while position <= #output do
    local token = output:match("^\27%[[%d;?]*%a", position) or output:match("^\27?.", position)
    position = position + #token
    if controls[token] then
      controls[token]()
    elseif #token == 1 then
      lines[top + row] = line():sub(1, column - 1) .. token .. line():sub(column + 1)
      column = column + 1
    end
  end
  for index = 1, top + rows do
    lines[index] = lines[index] or ""
  end
  return table.concat(lines, "\n"):gsub("\n*$", ""), bottom == rows
end

t.test("progress ticks without touching the program's output", function()
  t.write("slow", "for n in 1 2 3 4 5 6; do printf $n; sleep 0.2; echo .; done; printf end")
  local expected = "1.\n2.\n3.\n4.\n5.\n6.\nend"
  local out = on_terminal(4, "luacpi record -- sh slow").out
  t.contains(out, "luacpi: counting (run 1 of 2), ")
  t.contains(out, "luacpi: sampling (run 2 of 2), ")
  t.equal({ play(out, 4) }, { expected, true })

  out = on_terminal(0, "luacpi record -- sh slow").out
  t.contains(out, "luacpi: sampling")
  t.equal({ play(out, 24) }, { expected, true }, "on a terminal of unknown size")
end)

t.test("Ctrl-Z gives the shell a whole screen, and the job goes on afterwards", function()
  local result = on_terminal(24, "set -m; luacpi record -- sleep 1; echo paused; fg >/dev/null",
    "luacpi: ", "\26")
  t.equal(result.status, 0)
  local screen, scrolls_whole = play(assert(result.out:match("^(.*)paused")), 24)
  t.lacks(screen, "luacpi: ")
  t.equal({ scrolls_whole, recordings.runs() }, { true, 2 })
end)

t.test("there is no progress with -q, or off a terminal", function()
  t.equal(on_terminal(24, "luacpi record -q -- sleep 0.4").out, "")
  t.equal({ t.ok("luacpi record -- sleep 0.4") }, { "", "" })
end)
