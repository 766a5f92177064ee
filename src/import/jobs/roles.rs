//! The columns of a job trace, and the names that they go by.

use crate::import::role::{Kind, Layout, Role};

pub(in crate::import) static SUBMIT: Role = Role {
    name: "submit",
    kind: Kind::Time,
    aliases: "submission submissiontime submittime submitdate submitted submittedat submittedtime arrival arrivaltime \
        arrived arrivedat",
    fallbacks: "timesubmit creationtime createdat created queuedat queued timestamp",
};
pub(super) static DURATION: Role = Role {
    name: "duration",
    kind: Kind::Time,
    aliases: "elapsed elapsedtime runtime jobduration",
    fallbacks: "elapsedraw",
};
pub(super) static START: Role = Role {
    name: "start",
    kind: Kind::Time,
    aliases: "",
    fallbacks: "started starttime startedat startdate timestart begin scheduledtime",
};
pub(super) static END: Role = Role {
    name: "end",
    kind: Kind::Time,
    aliases: "",
    fallbacks: "ended endtime endedat enddate timeend finish finished finishtime finishedat completedat completiontime \
        deletiontime",
};
pub(in crate::import) static COUNT: Role = Role {
    name: "count",
    kind: Kind::Number,
    aliases: "gpu gpus numgpu numgpus ngpu ngpus gpunum gpucount numberofgpus reqgpus allocgpus gpusrequested \
        requestedgpus cards numcards cardcount",
    fallbacks: "",
};
pub(in crate::import) static RESOURCES: Role =
    Role { name: "tres", kind: Kind::Text, aliases: "", fallbacks: "alloctres tresalloc allocgres reqtres gres" };
pub(super) static TIME_LIMIT: Role =
    Role { name: "time_limit", kind: Kind::Time, aliases: "walltimelimit requestedtime", fallbacks: "timelimitraw" };
pub(super) static CUSTOMER: Role = Role {
    name: "customer",
    kind: Kind::Text,
    aliases: "",
    fallbacks: "customerid customername tenant account accountname accountid project projectname projectid team \
        teamname client group groupname user username userid",
};
pub(super) static PROFILE: Role =
    Role { name: "profile", kind: Kind::Text, aliases: "", fallbacks: "migprofile gputype gpumodel" };
pub(in crate::import) static ID: Role =
    Role { name: "job", kind: Kind::Text, aliases: "", fallbacks: "jobid jobidraw" };
pub(super) static STATE: Role = Role { name: "state", kind: Kind::Text, aliases: "", fallbacks: "" };
pub(super) static CARD_SHARE: Role = Role { name: "gpu_milli", kind: Kind::Text, aliases: "", fallbacks: "" };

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
