// Runs seeded_game.py under Pyodide and prints its save. The arguments are folders to import from.
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
process.argv.slice(2).forEach((folder, index) => {
  pyodide.mountNodeFS(`/mounted${index}`, folder);
  pyodide.runPython(`import sys; sys.dont_write_bytecode = True; sys.path.append("/mounted${index}")`);
});
process.stdout.write(pyodide.runPython("import seeded_game; seeded_game.save()"));
