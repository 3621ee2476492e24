/** The bundled worker, which build.js puts in. */
declare const WORKER_SOURCE: string;

declare module "*.txt" {
  const text: string;
  export default text;
}

interface DataTransferItem {
  getAsFileSystemHandle?: () => Promise<FileSystemHandle | null>;
}
