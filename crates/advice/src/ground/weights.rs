//! The weights of a vote, in one table.
//!
//! A way of reaching a step scores the sum of its features' weights, and its share of the votes grows with the
//! exponential of that sum. The example `fit` of the `trodden` crate writes the numbers, and keeps each on the side
//! that is given here. The words are what an explanation says.

super::evidence::table! {
    // The route
    Similarity: For = 0.31, "the task is like the remembered one";
    SameWords: For = 1.68, "the task has the same words and values";
    BehindBest: Against = -1.11, "another remembered task is nearer";
    Planned: For = 0.41, "the route accounts for every word of the task";
    Meaning: For = 2.04, "the task is nearer in meaning than in words";
    AsTaken: Against = -1.14, "its run took detours";
    Cleaned: Against = -0.91, "its run took detours";
    Length: Either = 0.27, "its route has many steps";
    Detour: Either = 0.78, "the step was part of a detour";
    Unsound: Against = -1.29, "its run had already gone wrong";
    FromFailure: Against = -0.64, "the step is from a run that failed later";
    Foreign: Against = -0.72, "the workflow is from another app";
    // The place in the route
    Start: For = 1.56, "nothing has been done and the route begins here";
    FollowsLast: For = 2.07, "it follows the step just taken";
    FollowsBeforeLast: For = 0.31, "it follows the step before the last";
    RepeatsLast: Either = 0.84, "it is like the step just taken";
    StartNear: For = 2.51, "nothing has been done, and the task is similar";
    AtPointerNear: For = 0.43, "it is next on the route of a similar task";
    LeftStage: Against = -1.59, "the address changed in the middle of its workflow";
    Untimely: Against = -0.53, "the route reached it after another number of steps";
    FollowsLastTwo: For = 0.47, "it follows the two steps just taken";
    FollowsLastInStage: For = 0.68, "it goes on with the workflow under way";
    Behind: Against = -0.51, "the route has already passed it";
    SkipsPresent: Against = -0.76, "an earlier step could still be taken here";
    SkipsEdit: Against = -0.47, "a field before it hasn't been filled";
    PatternLike: For = 1.10, "the address is similar";
    PatternDiffers: Against = -0.20, "the address is of another kind";
    ElementsFit: For = 1.06, "the page has the workflow's headings and controls";
    DialogDiffers: Against = -0.55, "a dialog is open where there was none, or the reverse";
    // The element
    NameSame: For = 0.20, "it has the same name";
    NameChanged: Against = -0.20, "it has another name";
    CaptionSame: For = 0.42, "the text beside it is the same";
    CaptionDiffers: Against = -0.66, "the text beside it is different";
    Unnamed: For = 1.09, "it has no name, like the remembered one";
    RoleAkin: Against = -0.70, "it has another role";
    LinkSame: For = 0.93, "it leads to the same page";
    SectionSame: For = 0.20, "it stands in the same section";
    PositionSame: For = 0.57, "it has the same place among its look-alikes";
    Rivals: Against = -0.60, "other elements fit too";
    OutdoneByExact: Against = -1.84, "another element is more surely the one";
    ValueIsName: For = 1.21, "its name is the task's value";
    ValuePartlyInName: Against = -0.94, "its name holds part of the task's value";
    ValueLikeName: For = 1.60, "its name is little more than the task's value";
    ExampleOfOtherTask: Against = -2.03, "it is the one chosen for another value";
    OpenName: Against = -1.74, "the example chose another";
    OpenNameInTask: For = 0.39, "its name is in the task";
    RankSame: For = 1.60, "it has the same rank in its list";
    ValueIsRow: For = 1.68, "its row is the one that the task names";
    ValueNotInRow: Against = -3.87, "its row doesn't show the task's value";
    OpenRow: Against = -1.40, "the task names no row";
    RowSeenAgain: For = 0.35, "its row is the example's";
    RowInPlace: For = 1.40, "its row has the example's place";
    // The element's markup, where the page gives it
    Markup: Against = -3.40, "any element with markup is a candidate";
    MarkupNameSame: For = 2.00, "it has the same name";
    MarkupNameLike: For = 2.00, "its name has words in common";
    MarkupRoleSame: For = 1.00, "it has the same role";
    MarkupFieldLost: Against = -2.00, "only one of the two takes text";
    TagSame: For = 0.50, "it has the same tag";
    NameSpelling: For = 2.00, "its name is spelled alike";
    NameSpellingKnown: Either = -1.00, "both have a name";
    IdLike: For = 2.00, "its id is similar";
    FieldLike: For = 2.00, "its form field has a similar name";
    ClassLike: For = 1.00, "its class is similar";
    LabelsLike: For = 1.50, "its title or label is similar";
    LabelsAsName: For = 1.00, "its label is the other's name";
    AddressLike: For = 2.00, "it links to a similar address";
    AddressKnown: Either = -0.50, "both are links";
    AddressEndSame: For = 1.50, "its link ends the same";
    AddressEndDiffers: Against = -0.50, "its link ends differently";
    BothUnnamed: For = 1.00, "neither has a name";
    AllWordsLike: For = 2.00, "its attributes have words in common";
    NearLike: For = 1.50, "the text near it is similar";
    PathStart: For = 1.00, "its path begins the same";
    PathEnd: For = 1.00, "its path ends the same";
    MovedAcross: Against = -0.50, "it has moved sideways";
    MovedDown: Against = -1.00, "it has moved up or down";
    StayedPut: For = 1.00, "it is where it was";
    Resized: Against = -0.50, "it has another size";
    // The value
    ValueDressed: Against = -1.71, "the value is the task's, with what the example added";
    ValueStripped: Against = -2.92, "the value is the task's, without what the example added";
    ValueRepeated: For = 0.80, "the task gives the same value as the example's did";
    ValueLoose: Against = -3.94, "the example only resembled its task's words";
    ValueUnexplained: Against = -1.76, "the value is the example's, and no task gave it";
    // The step, whichever route suggests it
    NameInTaskUnused: For = 0.71, "the task has words of the element's name that no step has used";
    DoneLast: Against = -1.24, "it was the last step";
    AlreadySet: Against = -4.11, "the field has this value already";
    AlreadyFilled: Against = -0.61, "the field was filled by an earlier step";
    ValueUsed: Against = -0.36, "the value has been typed elsewhere";
    Expanded: Against = -1.23, "it is open already";
    OtherWayAfterError: For = 3.51, "it is another way to the element that just failed";
    FailedBefore: Against = -0.20, "it has just failed";
    IsLabel: Either = -0.92, "it is a label";
    NextPage: For = 1.11, "it is the next page";
    PreviousPage: For = 1.17, "it is the page before";
    Disabled: Against = -5.13, "it is disabled";
    OutsideDialog: Against = -1.69, "it is behind a dialog";
    EchoesTyped: For = 2.75, "it shows what was just typed";
    IsSelect: Either = 0.34, "it chooses an option";
    IsAddress: Either = -2.44, "it needs no element";
    // A step by analogy: its element is named by the task, as a remembered step's was by its own
    Analogy: Against = -0.28, "it is only an analogy to a remembered step";
    AnalogyNameInTask: For = 0.50, "the task has the element's name";
    AnalogyWholeName: For = 0.44, "the task has the element's name word for word";
    AnalogyAllUsed: Against = -0.90, "earlier steps have used those words";
    AnalogyRare: For = 1.53, "few other elements have those words";
    AnalogyEchoes: For = 2.08, "it shows what was just typed";
    AnalogyEchoesStart: For = 1.45, "its name begins with what was just typed";
    AnalogyLikeLast: For = 2.61, "its name has words of the last element's";
    AnalogySameRole: Either = 0.36, "it has the last element's role";
    AnalogyStart: Either = -0.70, "it is a link, and nothing has been done yet";
    AnalogyLate: Either = -1.06, "it is a link, and much has been done";
    AnalogyLink: Either = 1.80, "it is a link";
    AnalogyField: Either = -2.04, "it is a field";
    AnalogySubmits: Either = -1.57, "it sends a form that no route has sent";
    AnalogySubmitsEntry: For = 2.06, "it sends what was just entered";
    AnalogySubmitsAll: For = 2.04, "it sends a form, and most of the task has been entered";
    AnalogyTypes: Against = -4.86, "no route typed this value into this field";
    AnalogyTypesValue: For = 1.04, "similar tasks typed this value";
    AnalogyTypesClicked: For = 2.35, "the field was just clicked";
    AnalogyTypesLabel: For = 2.76, "the field's name stands beside the value in the task";
    AnalogySelects: For = 3.99, "it chooses an option that the task names";
    // The end of the task, and having no answer
    Finished: Either = -0.58, "the route ends here";
    FinishedNear: For = 1.51, "the route of a similar task ends here";
    NoAnswer: Either = 5.74, "memory may not know the step";
    NoAnswerLate: Either = -0.56, "many steps have been taken";
    NoAnswerList: Either = -1.72, "the page is a bare list of elements";
    NoAnswerMarkup: Either = 2.73, "the page gives markup";
}
