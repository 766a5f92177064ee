//! The columns of a job trace, and the names that they go by.

use crate::import::role::{CellKind, Layout, Role};

pub(in crate::import) static SUBMIT: Role = Role {
    name: "submit",
    kind: CellKind::Time,
    aliases: "submission submissiontime submittime submitdate submitted submittedat submittedtime arrival arrivaltime \
        arrived arrivedat",
    fallbacks: "timesubmit creationtime createdat created queuedat queued timestamp",
};
pub(in crate::import) static DURATION: Role = Role {
    name: "duration",
    kind: CellKind::Time,
    aliases: "elapsed elapsedtime runtime jobduration",
    fallbacks: "elapsedraw",
};
pub(in crate::import) static START: Role = Role {
    name: "start",
    kind: CellKind::Time,
    aliases: "",
    fallbacks: "started starttime startedat startdate timestart begin scheduledtime",
};
pub(in crate::import) static END: Role = Role {
    name: "end",
    kind: CellKind::Time,
    aliases: "",
    fallbacks: "ended endtime endedat enddate timeend finish finished finishtime finishedat completedat completiontime \
        deletiontime",
};
pub(in crate::import) static COUNT: Role = Role {
    name: "count",
    kind: CellKind::Number,
    aliases: "gpu gpus numgpu numgpus ngpu ngpus gpunum gpucount numberofgpus reqgpus allocgpus gpusrequested \
        requestedgpus cards numcards cardcount",
    fallbacks: "",
};
pub(in crate::import) static RESOURCES: Role =
    Role { name: "tres", kind: CellKind::Text, aliases: "", fallbacks: "alloctres tresalloc allocgres reqtres gres" };
pub(in crate::import) static TIME_LIMIT: Role = Role {
    name: "time_limit",
    kind: CellKind::Time,
    aliases: "walltimelimit requestedtime",
    fallbacks: "timelimitraw",
};
pub(in crate::import) static CUSTOMER: Role = Role {
    name: "customer",
    kind: CellKind::Text,
    aliases: "",
    fallbacks: "customerid customername tenant account accountname accountid project projectname projectid team \
        teamname client group groupname user username userid",
};
pub(in crate::import) static PROFILE: Role =
    Role { name: "profile", kind: CellKind::Text, aliases: "", fallbacks: "migprofile gputype gpumodel" };
pub(in crate::import) static ID: Role =
    Role { name: "job", kind: CellKind::Text, aliases: "", fallbacks: "jobid jobidraw" };
pub(in crate::import) static STATE: Role = Role { name: "state", kind: CellKind::Text, aliases: "", fallbacks: "" };
pub(in crate::import) static CARD_SHARE: Role =
    Role { name: "gpu_milli", kind: CellKind::Text, aliases: "", fallbacks: "" };

pub(in crate::import) static JOBS: Layout = Layout {
    holds: "jobs",
    roles: &[
        &SUBMIT,
        &DURATION,
        &START,
        &END,
        &COUNT,
        &RESOURCES,
        &TIME_LIMIT,
        &CUSTOMER,
        &PROFILE,
        &ID,
        &STATE,
        &CARD_SHARE,
    ],
    needs: &[&[&SUBMIT, &START], &[&DURATION, &END], &[&DURATION, &START]],
};
