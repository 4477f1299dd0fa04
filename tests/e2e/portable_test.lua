-- A guest leaves a profile and its reports in its build folder. Then the host reports on it too.
local t = require("harness")

local guest_build = os.getenv("LUACPI_GUEST_BUILD")
local SCRIPTS = "report annotate mix csv yaml json callgrind folded"

local function report(profile)
  t.ok(("mkdir reports; luacpi report -i %s -o reports %s >reports/text"):format(profile, SCRIPTS))
end

if t.in_guest then
  t.test("a guest records and reports", function()
    local kept = t.quote(t.build .. "/portable")
    t.ok("luacpi record -q -- " .. t.program("threads") .. " 2000")
    report("luacpi.out")
    t.contains(t.read("reports/inst.csv"), "ldr x")
    t.ok(("rm -rf %s; mkdir %s && cp -r luacpi.out reports %s"):format(kept, kept, kept))
  end)
elseif guest_build then
  t.test("the host gives the same reports on a guest's profile", function()
    local kept = t.quote(guest_build .. "/portable")
    if t.shell("test -d " .. kept).status ~= 0 then
      t.skip("no guest has left one")
    end
    t.ok(("cp -r %s/luacpi.out ."):format(kept))
    t.equal(t.query("print(profile.arch)"), { "aarch64" })
    report("luacpi.out")
    t.ok(("diff -r %s/reports reports"):format(kept))
  end)
end
