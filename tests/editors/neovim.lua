-- Types on line 13, prints the warnings, and fails unless they clear when the other side undoes.
local program, file, their_worktree = unpack(arg)

local function warnings()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN })
end

vim.cmd.edit(file)
vim.lsp.start({ name = "elbowroom", cmd = { program, "lsp" }, root_dir = vim.fn.getcwd() })
assert(vim.wait(60000, function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end), "no server")

vim.cmd("normal! 13GA  # déjà vu")
assert(vim.wait(60000, function() return #warnings() > 0 end), "no warning came")
io.stdout:write(vim.json.encode(warnings()))

vim.system({ "git", "restore", "." }, { cwd = their_worktree }):wait()
assert(vim.wait(60000, function() return #warnings() == 0 end), "the warning stayed")
