return {
  about = "Where the cycles go",
  wants = { "counts", "totals", "samples" },
  report = function(profile)
    local executed = 0
    for _, count, lengths in profile.tables.spans:rows("count", "lengths") do
      executed = executed + count * #lengths
    end
    print(executed .. " instructions")
  end,
}
