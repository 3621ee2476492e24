// The page's own words. The report's prose comes from the engine.

import type { Lang } from "diagnose";

const en = {
  otherLanguage: "中文",
  dark: "Dark",
  light: "Light",
  promise: "Runs in this tab. Nothing is sent or stored.",
  catalog: "Catalog",
  evidence: "Evidence",
  pickFiles: "Files…",
  pickFolder: "Folder…",
  pickRules: "Load a rule pack…",
  clear: "Clear",
  cancel: "Cancel",
  close: "Close",
  placeholder:
    "Paste logs, command output, YAML\nor certificates, in any mix.\n\nOr drop files, a folder or an archive.",
  options: "Server URL, CA checksum, time and rule packs",
  serverUrl: "Server URL that agents dial",
  checksum: "CA checksum",
  badChecksum: "A checksum has 64 hexadecimal digits. This one is not used.",
  time: "Take this as the present (UTC)",
  remove: (name: string) => `Remove ${name}`,
  files: (count: number) => (count === 1 ? "1 file" : `${count} files`),
  reading: (done: string, total: string) => `Read ${done} of ${total}`,
  cancelled: "Cancelled. Nothing was concluded.",
  again: "Start again",
  failed: (reason: string) => `The diagnosis could not run: ${reason}`,
  packTooLarge: (name: string) => `${name} is too large for a rule pack.`,

  headline: "Why won’t the agent connect, or the node join?",
  pitch:
    "Give it what you have from Rancher, K3s, RKE2 or RKE. You get the root cause, the lines that prove it, and the fix.",
  samples: "Try a sample",
  sampleHostport: ["A misleading x509 error", "The loudest line is only a symptom"],
  sampleName: ["An agent that keeps crashing", "It cannot find Rancher by name"],
  sampleIpvs: ["A node that will not join", "Refused, though the server is up"],
  sampleCertificates: ["A certificate chain", "The server’s own certificate is not the problem"],
  sampleHealthy: ["A healthy log", "Alarming lines that mean nothing"],
  collect: "Collect evidence",
  collectAgent: "Rancher’s agent, with kubectl on the downstream cluster",
  collectNode: "A node that will not join, on that node",
  collectChain: "The certificates that Rancher serves, from any machine",

  verdict: {
    fault: "Fault found",
    "no-fault-found": "No fault found",
    "not-enough-evidence": "Not enough evidence",
  },
  severity: { error: "Error", warning: "Warning", info: "Note" },
  confidence: { confirmed: "confirmed", likely: "likely", possible: "possible" },
  outcome: { passed: "passed", failed: "failed", "not-checked": "not checked" },
  status: {
    read: "read",
    skipped: "skipped",
    "not-collected": "not collected",
    "cut-short": "cut short",
    denied: "denied",
  },
  stages: "Stages of the connection",
  copy: "Copy",
  copied: "Copied",
  copyFailed: "Could not copy",
  copyMarkdown: "Copy as Markdown",
  downloadJson: "Download JSON",
  masked: "Secrets are masked in both.",
  nodes: "Nodes",
  cluster: "Cluster",
  alsoExplains: "This also explains",
  confirm: "Confirm",
  runOn: (site: string) => `On ${site}`,
  fix: "Fix",
  risk: "Risk",
  pasteOutput: "Paste its output",
  addOutput: "Add to the evidence",
  noOutput: "It printed nothing",
  finding: "Looking for the line…",
  lineMissing: "That line could not be read again.",
  ownText: (source: string) => `Your own text in ${source}, not masked`,
  timeline: "Errors over time (UTC)",
  certificates: "Certificates",
  issuedBy: "Issued by",
  selfSigned: "Self-signed",
  judgedAt: (time: string) => `judged at ${time} UTC`,
  clusters: "Managed clusters",
  clusterColumns: ["Cluster", "State", "Since (UTC)"],
  recovered: "Recovered",
  endedBy: "Ended by",
  harmless: "Harmless",
  unexplained: "Errors that no rule knows",
  sources: "What was read",
  incomplete: "some of it is missing",
  sourceColumns: ["Source", "Status", "Lines"],
  more: (count: number) => `Show more (${count} left)`,
  search: "Search causes and topics",
  matches: (count: number) => `${count} found`,
  messages: "Messages that point to it",
  explains: "It can bring about",
};

const zh: typeof en = {
  otherLanguage: "English",
  dark: "深色",
  light: "浅色",
  promise: "仅在本页运行，不上传、不保存任何内容。",
  catalog: "故障目录",
  evidence: "证据",
  pickFiles: "文件…",
  pickFolder: "文件夹…",
  pickRules: "加载规则包…",
  clear: "清空",
  cancel: "取消",
  close: "关闭",
  placeholder:
    "粘贴日志、命令输出、YAML 或证书，\n可以混在一起。\n\n也可以拖入文件、文件夹或压缩包。",
  options: "服务器地址、CA 校验和、时间与规则包",
  serverUrl: "Agent 连接的服务器地址",
  checksum: "CA 校验和",
  badChecksum: "校验和应为 64 位十六进制数，当前的值未被使用。",
  time: "以此为当前时间（UTC）",
  remove: (name) => `移除 ${name}`,
  files: (count) => `${count} 个文件`,
  reading: (done, total) => `已读取 ${done}，共 ${total}`,
  cancelled: "已取消，未得出任何结论。",
  again: "重新开始",
  failed: (reason) => `诊断无法运行：${reason}`,
  packTooLarge: (name) => `${name} 太大，不能作为规则包。`,

  headline: "Agent 连不上、节点加不进，原因何在？",
  pitch: "提供 Rancher、K3s、RKE2 或 RKE 的现有信息，即可得到根本原因、证据所在的行和修复方法。",
  samples: "试试示例",
  sampleHostport: ["误导人的 x509 错误", "最显眼的报错只是症状"],
  sampleName: ["反复崩溃的 Agent", "无法通过域名找到 Rancher"],
  sampleIpvs: ["无法加入的节点", "服务器正常，连接却被拒绝"],
  sampleCertificates: ["一条证书链", "问题不在服务器自己的证书"],
  sampleHealthy: ["正常的日志", "看着吓人，其实无碍"],
  collect: "收集证据",
  collectAgent: "Rancher Agent：用 kubectl 在下游集群执行",
  collectNode: "无法加入的节点：在该节点上执行",
  collectChain: "Rancher 提供的证书：在任意机器上执行",

  verdict: { fault: "发现故障", "no-fault-found": "未发现故障", "not-enough-evidence": "证据不足" },
  severity: { error: "错误", warning: "警告", info: "提示" },
  confidence: { confirmed: "已确认", likely: "很可能", possible: "有可能" },
  outcome: { passed: "通过", failed: "失败", "not-checked": "未检查" },
  status: {
    read: "已读取",
    skipped: "已跳过",
    "not-collected": "未收集",
    "cut-short": "不完整",
    denied: "无权限",
  },
  stages: "连接的各个阶段",
  copy: "复制",
  copied: "已复制",
  copyFailed: "复制失败",
  copyMarkdown: "复制为 Markdown",
  downloadJson: "下载 JSON",
  masked: "两者中的机密信息均已遮盖。",
  nodes: "节点",
  cluster: "集群",
  alsoExplains: "这也解释了",
  confirm: "确认",
  runOn: (site) => `执行位置：${site}`,
  fix: "修复",
  risk: "风险",
  pasteOutput: "粘贴其输出",
  addOutput: "加入证据",
  noOutput: "没有任何输出",
  finding: "正在查找该行…",
  lineMissing: "无法再次读取该行。",
  ownText: (source) => `${source} 中的原文（未遮盖）`,
  timeline: "错误时间线（UTC）",
  certificates: "证书",
  issuedBy: "签发者",
  selfSigned: "自签名",
  judgedAt: (time) => `以 ${time} UTC 为准`,
  clusters: "受管集群",
  clusterColumns: ["集群", "状态", "起始时间（UTC）"],
  recovered: "已恢复",
  endedBy: "恢复的标志",
  harmless: "无害",
  unexplained: "规则未涵盖的错误",
  sources: "已读取的内容",
  incomplete: "部分内容缺失",
  sourceColumns: ["来源", "状态", "行数"],
  more: (count) => `显示更多（还有 ${count} 项）`,
  search: "搜索原因和主题",
  matches: (count) => `找到 ${count} 项`,
  messages: "指向它的消息",
  explains: "它可能引起",
};

export let lang: Lang = "en";
/** The words of the current language. */
export let t = en;

export function browserLanguage(): Lang {
  const known = navigator.languages.find((tag) => /^(en|zh)\b/i.test(tag));
  return known?.toLowerCase().startsWith("zh") ? "zh" : "en";
}

/** Switches the language, and rewrites the fixed parts of the page. */
export function setLanguage(next: Lang): void {
  lang = next;
  t = { en, zh }[next];
  document.documentElement.lang = { en: "en", zh: "zh-Hans" }[next];
  for (const element of document.querySelectorAll<HTMLElement>("[data-text]")) {
    const words = t[element.dataset.text as keyof typeof t];
    if (typeof words === "string") element.textContent = words;
  }
}

export function formatSize(bytes: number): string {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** `2026-03-04T09:15:00.5Z` as `2026-03-04 09:15:00`. */
export function formatTime(timestamp: string): string {
  return timestamp.replace("T", " ").replace(/(\.\d+)?Z$/, "");
}
