"""Generated files in each publisher's layout, with each of its traps.

`write_dataset(name, data_dir)` writes a small, learnable copy of any set. The writers of the
activity sets return the readings that a loader should find, by subject and activity.
"""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _save(folder, name, content):
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def _text(rows, separator):
    buffer = io.StringIO()
    np.savetxt(buffer, rows, "%.10g", separator)
    return buffer.getvalue().replace("nan", "NaN")


def _readings(subject, activity, rows, channels):
    """Noise about a mean for the activity and a smaller one for the subject."""
    mean = np.random.default_rng([1, activity]).normal(0, 3, channels)
    offset = np.random.default_rng([2, subject]).normal(0, 0.3, channels)
    noise = np.random.default_rng([3, subject, activity]).normal(size=(rows, channels))
    return (mean + offset + noise).round(3)


def write_dsa(folder, subjects=(1, 2, 4, 8), segments=2):
    members, expected = {}, {}
    for number, activity in {1: "sitting", 5: "ascending stairs", 17: "rowing"}.items():
        for subject in subjects:
            copy = (number, subject) == (17, 8)
            rows = _readings(4 if copy else subject, number, 125 * segments, 45)
            if (number, subject) == (5, 1):
                rows[np.arange(len(rows)) % 125 >= 100] = np.nan
            for i, part in enumerate(np.split(np.roll(rows, 10 * copy, axis=0), segments), 1):
                name = f"data/a{number:02}/p{subject}/s{i:02}.txt"
                members[name] = _text(np.nan_to_num(part), ",")
            if not copy:
                expected[f"p{subject}", activity] = rows
    _save(folder, "daily+and+sports+activities.zip", zipped(members))
    return expected


def write_pamap2(folder, rows=250):
    activities = {1: "lying", 4: "walking", 5: "running", 24: "rope jumping"}
    valid = [3 + 17 * unit + i for unit in range(3) for i in range(13)]
    members, expected = {}, {}
    for subject in (101, 102, 103, 104, 109):
        lengths = {1: rows, 0: 20, 4: rows, 5: rows}
        lengths |= {103: {5: 0}, 104: {5: 1}, 109: {1: 0, 4: 0, 5: 0, 24: rows}}.get(subject, {})
        parts = []
        for code, length in lengths.items():
            part = _readings(subject, code, length, 54)
            part[:, 1], part[np.arange(length) % 11 > 0, 2] = code, np.nan
            part[7:9, 3:20] = np.nan  # the hand's unit drops out
            parts.append(part)
            if code and length > 1 and subject != 109:
                expected[str(subject), activities[code]] = part[:, valid]
        table = np.vstack(parts)
        table[:, 0] = np.arange(len(table)) / 100
        members[f"PAMAP2_Dataset/Optional/subject{subject}.dat"] = _text(np.ones((5, 54)), " ")
        members[f"PAMAP2_Dataset/Protocol/subject{subject}.dat"] = _text(table, " ")
    outer = {"PAMAP2_Dataset.zip": zipped(members), "readme.pdf": b"%PDF"}
    _save(folder, "pamap2+physical+activity+monitoring.zip", zipped(outer))
    return expected


def write_hhar(folder, rows=250):
    parts, expected = [], {}
    for subject, user in enumerate("abcd"):
        for phone, device in enumerate(["nexus4_1", "s3_1"]):
            for code, activity in enumerate(["stand", "null", "walk", "bike"]):
                readings = _readings(subject, code, 2 * rows, 3)
                part = pd.DataFrame(np.split(readings, 2)[phone], columns=list("xyz"))
                clock = 1424696633908 - np.arange(rows) % 7
                front = pd.DataFrame({"Index": clock % 5, "Arrival_Time": clock})
                front["Creation_Time"] = clock * 10**6
                tags = {"User": user, "Model": device[:-2], "Device": device, "gt": activity}
                parts.append(front.join(part).assign(**tags))
                if activity != "null":
                    expected[user, activity] = readings
    table = pd.concat(parts)
    inner = {
        "Activity recognition exp/Phones_accelerometer.csv": table.to_csv(index=False),
        "Activity recognition exp/Phones_gyroscope.csv": table[:5].to_csv(index=False),
        "Activity recognition exp/Watch_accelerometer.csv": table[:5].to_csv(index=False),
        "__MACOSX/Activity recognition exp/._Phones_accelerometer.csv": b"\0\5\26\7",
    }
    outer = {"Activity recognition exp.zip": zipped(inner), "Still exp.zip": zipped({"a.csv": ""})}
    _save(folder, "heterogeneity+activity+recognition.zip", zipped(outer))
    return expected


def write_opportunity(folder, rows=125):
    worn = np.r_[1:46, 50:59, 63:72, 76:85, 89:98, 102:134]
    members, expected = {"OpportunityUCIDataset/dataset/column_names.txt": "Data columns:"}, {}
    for subject in range(1, 5):
        runs = {"ADL1": [], "Drill": []}
        for code, activity in {0: None, 1: "stand", 2: "walk", 5: "lie"}.items():
            table = _readings(subject, code, 2 * rows, 250)
            table[:, 243], table[:, 244:] = code, 100 + code
            table[:rows, 34:37], table[rows:, 13:16] = np.nan, np.nan  # no row is complete
            for run, part in zip(runs.values(), np.split(table, 2), strict=True):
                run.append(part)
            if activity:
                expected[f"S{subject}", activity] = table[:, worn]
        for run, parts in runs.items():
            name = f"OpportunityUCIDataset/dataset/S{subject}-{run}.dat"
            members[name] = _text(np.vstack(parts), " ")
    _save(folder, "opportunity+activity+recognition.zip", zipped(members))
    return expected


_FLAGS = [f"{flag}_flag_number" for flag in ("fin", "syn", "rst", "psh", "ack", "ece", "cwr")]
_COUNTS = ["ack_count", "syn_count", "fin_count", "rst_count"]
_PROTOCOLS = ["HTTP", "HTTPS", "DNS", "Telnet", "SMTP", "SSH", "IRC", "TCP", "UDP", "DHCP", "ARP"]
_PROTOCOLS += ["ICMP", "IGMP", "IPv", "LLC"]
_SIZES = ["Tot sum", "Min", "Max", "AVG", "Std", "Tot size", "IAT", "Number"]
_MIDDLE = [*_FLAGS, *_COUNTS, *_PROTOCOLS, *_SIZES]
COLUMNS = {
    39: ["Header_Length", "Protocol Type", "Time_To_Live", "Rate", *_MIDDLE, "Variance"],
    45: ["Header_Length", "Protocol Type", "Duration", "Rate", "Srate", "Drate", *_MIDDLE]
    + ["Magnitue", "Radius", "Covariance", "Variance", "Weight"],
    "flowmeter": ["Dst Port", "Protocol", "Timestamp", "Flow Duration", "Tot Fwd Pkts"]
    + ["Tot Bwd Pkts", "Flow Byts/s", "Flow IAT Mean", "Init Fwd Win Byts", "Fwd Seg Size Min"],
}
COLUMNS[46] = ["flow_duration", *(name for name in COLUMNS[45] if name != "IGMP")]
COLUMNS[46].insert(COLUMNS[46].index("rst_count"), "urg_count")

IOMT = {
    "Benign": "Benign",
    "TCP_IP-DDoS-ICMP1": "DDoS",
    "TCP_IP-DDoS-ICMP2": "DDoS",
    "TCP_IP-DoS-SYN": "DoS",
    "Recon-OS_Scan": "Recon",
    "ARP_Spoofing": "Spoofing",
    "MQTT-DDoS-Connect_Flood": "MQTT",
}
IOT = {
    "BenignTraffic": "Benign",
    "DDoS-SlowLoris": "DDoS",
    "DoS-UDP_Flood": "DoS",
    "Mirai-udpplain": "Mirai",
    "VulnerabilityScan": "Recon",
    "MITM-ArpSpoofing": "Spoofing",
    "XSS": "Web",
    "DictionaryBruteForce": "BruteForce",
}
IDS2018 = {
    "Wednesday-14-02": {"FTP-BruteForce": "FTP", "SSH-Bruteforce": "SSH"},
    "Thursday-15-02": {"DoS attacks-GoldenEye": "GoldenEye", "DoS attacks-Slowloris": "Slowloris"},
    "Friday-16-02": {"DoS attacks-Hulk": "Hulk", "DoS attacks-SlowHTTPTest": "SlowHTTPTest"},
    "Thuesday-20-02": {"DDoS attacks-LOIC-HTTP": "LOIC"},
    "Wednesday-21-02": {"DDOS attack-HOIC": "HOIC"},
    "Thursday-22-02": {"Brute Force -XSS": "Web"},
    "Wednesday-28-02": {"Infilteration": "Infiltration"},
    "Friday-02-03": {"Bot": "Bot"},
}


def flows(label, rows, layout, seed=0):
    """Heavy-tailed columns, larger in an attack than in benign traffic."""
    columns, kind = COLUMNS[layout], sum(label.encode())
    shift = np.random.default_rng(kind).normal(1.5, 1, len(columns)) * ("Benign" not in label)
    values = np.random.default_rng([kind, seed]).lognormal(shift, 1, (rows, len(columns)))
    return pd.DataFrame(values.round(4), columns=columns)


def write_ciciomt(folder, rows=100, layout=39, kaggle=None):
    """A file for each attack or, with `kaggle` as "csv" or "parquet", one for each half."""
    for seed, half in enumerate(["train", "test"]):
        tables = {f"{label}_{half}": flows(label, rows, layout, seed) for label in IOMT}
        if kaggle:
            merged = pd.concat(table.assign(label=label) for label, table in tables.items())
            content = getattr(merged, f"to_{kaggle}")(index=False)
            _save(folder, f"CIC_IoMT_2024_WiFi_MQTT_{half}.{kaggle}", content)
            continue
        for label, table in tables.items():
            name = f"WiFI_and_MQTT/attacks/CSV/{half}/{label}.pcap.csv"
            _save(folder, name, table.to_csv(index=False))


def write_ciciot(folder, rows=100, release="merged"):
    """`release` is "first" (46 features), "merged" or "per-attack" (39, with cut-off lines)."""
    for i in range(2):
        tables = {
            label: flows(label, rows, 46 if release == "first" else 39, i + 2) for label in IOT
        }
        if release == "first":
            merged = pd.concat(table.assign(label=label) for label, table in tables.items())
            _save(folder, f"part-0000{i}-363d1ba3-c000.csv", merged.to_csv(index=False))
        elif release == "merged":
            merged = pd.concat(
                table.assign(Label=label.removesuffix("Traffic").upper())
                for label, table in tables.items()
            )
            _save(folder, f"Merged0{i + 1}.csv", merged.to_csv(index=False))
        else:
            for label, table in tables.items():
                name = f"{label.replace('Traffic', '_Final')}/{label}{i or ''}.pcap.csv"
                _save(folder, name, table.to_csv(index=False) + "20.0,6,6" * (label == "XSS"))


def write_cicids2018(folder, rows=100, kaggle=False):
    """Each day also has a repeated header, a row dated 1970 and mixed line ends."""
    for seed, (day, attacks) in enumerate(IDS2018.items()):
        _, date, month = day.split("-")
        labels = ["Benign", *attacks]
        table = pd.concat(flows(x, rows, "flowmeter", seed).assign(Label=x) for x in labels)
        table["Timestamp"] = f"{date}/{month}/2018 10:00:00"
        table.iloc[[0, 1], table.columns.get_loc("Flow Byts/s")] = [np.inf, np.nan]
        early = table[:1].assign(**{"Timestamp": "10/01/1970 03:04:26", "Flow Duration": -1e11})
        table = pd.concat([table, early])
        if date == "20":
            for name in ["Dst IP", "Src Port", "Src IP", "Flow ID"]:
                table.insert(0, name, 5 if "Port" in name else "172.31.69.25")
        text = table[:10].to_csv(index=False, na_rep="NaN", lineterminator="\r\n")
        text = text.replace(",inf,", ",Infinity,") + table[10:].to_csv(index=False)
        name = f"{month}-{date}-2018" if kaggle else f"{day}-2018_TrafficForML_CICFlowMeter"
        _save(folder, f"{name}.csv", text)


def write_dataset(name, data_dir, **options):
    """Writes the set `name` where `load_dataset(name, data_dir)` looks for it."""
    for part in name.split("+"):
        expected = globals()[f"write_{part}"](Path(data_dir, part), **options)
    return expected
