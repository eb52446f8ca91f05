/** Stands for the instructions wherever a file's path is asked for. */
export const instructions = '';

export const isCode = (file: string) => /\.[cm]?[jt]s$/i.test(file);

export const titleOf = (file: string) => (file === instructions ? 'Instructions' : file);
