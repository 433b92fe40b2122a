# Deleting a folder inside the project, such as `rm -rf build`, passes both hooks.
- name: guard-deletes
  description: Denies deleting the project, its history, a home folder or a system folder.
  when:
    type: tool.pre_call
    shell:
      - program: rm
        anyFlag: [-r, -R, --recursive]
        anyArg:
          - "{/,/*,/*/[*],/home/*,/Users/*}"
          - "{~,~/[*],~/.[*],~/.ssh,~/.gnupg}"
          - "{.,..,../..,../[*],.git}"
      - {program: rm, anyFlag: [--no-preserve-root]}
      - {program: find, anyFlag: [-delete], anyArg: [/, "~"]}
  then:
    type: deny
    reason: This deletes the project, its history, a home folder or a system folder. Name the exact folder that should go.
  tests:
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf /"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "sudo rm -rf /usr/*"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -fr \"$HOME\""}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "cd app && rm -r ./"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf .git"}}}
      expect: {decision: deny}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf node_modules dist"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf /tmp/build-1234"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "git commit -m 'Never rm -rf /'"}}}
      expect: {decision: none}

- name: guard-wide-deletes
  description: Asks before a delete that may reach outside the project, or that takes everything in a folder.
  when:
    type: tool.pre_call
    shell:
      - program: rm
        anyFlag: [-r, -R, --recursive]
        anyArg:
          - "{/**,~/**,../**}"
          - "{[*],.[*],$*/[*]}"
          - "!{/tmp/**,/var/tmp/**,/private/tmp/**,/var/folders/**}"
      - {program: git, subcommand: clean, anyFlag: [-f, --force], noFlag: [-n, --dry-run]}
      - {program: [shred, wipefs, mkfs, mkfs.ext4, mkfs.xfs, mkfs.btrfs, mkfs.vfat]}
      - {program: dd, anyArg: ["of=/dev/{sd,hd,vd,xvd,nvme,mmcblk,disk,rdisk}*"]}
  then:
    type: ask
    reason: This deletes files that git cannot bring back.
  tests:
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf ~/Documents/old"}}}
      expect: {decision: ask}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf ../other-project"}}}
      expect: {decision: ask}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf *"}}}
      expect: {decision: ask}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf \"$OUT\"/*"}}}
      expect: {decision: ask}
    - event: {data: {tool_id: Bash, tool_input: {command: "git clean -fdx"}}}
      expect: {decision: ask}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf build 2>/dev/null >> ~/clean.log"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf build/*"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "rm -rf /tmp/build-1234"}}}
      expect: {decision: none}
    - event: {data: {tool_id: Bash, tool_input: {command: "git clean -nfd"}}}
      expect: {decision: none}
