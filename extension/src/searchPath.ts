import { accessSync, constants, statSync } from "node:fs";
import path from "node:path";

const WINDOWS = process.platform === "win32";

/** The folders of PATH, without the relative ones: those could resolve into a workspace. */
export function searchFolders(searchPath = process.env.PATH ?? ""): string[] {
  return searchPath.split(path.delimiter).filter((folder) => path.isAbsolute(folder));
}

/** The environment of every program that we start, so that their own look-ups are as safe. */
export function childEnvironment(): NodeJS.ProcessEnv {
  const others = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== "PATH");
  return { ...Object.fromEntries(others), PATH: searchFolders().join(path.delimiter) };
}

export function findPrograms(name: string, folders: string[]): string[] {
  return folders.map((folder) => programIn(folder, name)).filter(isProgram);
}

export function environmentProgram(environment: string, name: string): string {
  return programIn(path.join(environment, WINDOWS ? "Scripts" : "bin"), name);
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

export function programIn(folder: string, name: string): string {
  return path.join(folder, WINDOWS ? `${name}.exe` : name);
}
